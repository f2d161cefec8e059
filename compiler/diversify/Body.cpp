#include "diversify/Body.h"

#include "common/Step.h"

#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/CodeGen/LazyMachineBlockFrequencyInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

/// A block's runs for each call of its function.
constexpr double RareUpTo = 0.2, LoopingFrom = 4;

static Heat heatOf(const MachineBasicBlock &Block,
                   const MachineBlockFrequencyInfo &Frequencies,
                   const ProfileSummaryInfo &Profile) {
  std::optional<uint64_t> Count = Frequencies.getBlockProfileCount(&Block);
  if (Count && Profile.isHotCount(*Count))
    return Heat::Hot;
  double Runs = Frequencies.getBlockFreqRelativeToEntryBlock(&Block);
  if (Runs <= RareUpTo)
    return Heat::Rare;
  bool IsIdle = Count && Profile.isColdCount(*Count);
  return Runs >= LoopingFrom && !IsIdle ? Heat::Looping : Heat::Usual;
}

static bool varyBody(MachineFunction &MF, const Settings &,
                     LazyMachineBlockFrequencyInfoPass &Frequencies,
                     ProfileSummaryInfoWrapperPass &Profile) {
  std::optional<uint64_t> Seed = digest(MF.getFunction(), Purpose::Body);
  if (!Seed)
    return false;
  HeatMap Heats;
  const MachineBlockFrequencyInfo &Known = Frequencies.getBFI();
  for (const MachineBasicBlock &Block : MF)
    Heats[&Block] = heatOf(Block, Known, Profile.getPSI());

  Random Dice(*Seed);
  shuffleBlocks(MF, Heats, Dice);
  insertFillers(MF, Heats, Dice);
  return true;
}

static const MachineStep<varyBody, LazyMachineBlockFrequencyInfoPass,
                         ProfileSummaryInfoWrapperPass>
    BodyStep("hauberk-diversify-body");
