#include "diversify/Body.h"

#include "diversify/Passes.h"

#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/CodeGen/LazyMachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"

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

namespace {

class BodyPass : public MachineFunctionPass {
public:
  static inline char ID;
  BodyPass() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Hauberk diversify: body"; }

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<LazyMachineBlockFrequencyInfoPass>();
    AU.addRequired<ProfileSummaryInfoWrapperPass>();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    std::optional<uint64_t> Seed = digest(MF.getFunction(), Purpose::Body);
    if (!Seed)
      return false;
    HeatMap Heats;
    auto &Frequencies =
        getAnalysis<LazyMachineBlockFrequencyInfoPass>().getBFI();
    auto &Profile = getAnalysis<ProfileSummaryInfoWrapperPass>().getPSI();
    for (const MachineBasicBlock &Block : MF)
      Heats[&Block] = heatOf(Block, Frequencies, Profile);

    Random Dice(*Seed);
    shuffleBlocks(MF, Heats, Dice);
    insertFillers(MF, Heats, Dice);
    if (Settings::of(MF.getFunction()).value_or(Settings()).Verify)
      MF.verify(nullptr, "Hauberk diversify", &errs());
    return true;
  }
};

} // namespace

Pass *diversify::createBodyPass() { return new BodyPass; }
