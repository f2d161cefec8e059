// A chain is a run of blocks that fall through into each other. Chains change
// places for free; to cut one takes a jump, so only rare paths are cut.

#include "diversify/Body.h"
#include "target/Target.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

using Chain = SmallVector<MachineBasicBlock *, 4>;

/// One in so many rare fall-throughs becomes a jump.
constexpr unsigned CutOdds = 8;

/// Whether a jump to `Next` can be added at the end of `Block`.
static bool canCut(MachineBasicBlock &Block, const MachineBasicBlock &Next) {
  return !Next.isEHPad() &&
         all_of(Block.terminators(), [](const MachineInstr &MI) {
           return MI.isConditionalBranch();
         });
}

static std::vector<Chain> cutIntoChains(MachineFunction &MF,
                                        const HeatMap &Heats, Random &Dice) {
  std::vector<Chain> Chains;
  bool Continues = false;
  for (MachineBasicBlock &Block : MF) {
    if (!Continues)
      Chains.emplace_back();
    Chains.back().push_back(&Block);
    // An impossible case must not come to share its address with a real one.
    if (Block.succ_empty() && all_of(Block, [](const MachineInstr &MI) {
          return MI.isMetaInstruction();
        }))
      Processor::of(MF).trap(Block);
    MachineBasicBlock *Next = Block.getFallThrough(/*JumpToFallThrough=*/false);
    Continues = Next != nullptr;
    if (Next && Heats.at(Next) == Heat::Rare && canCut(Block, *Next) &&
        Dice.oneIn(CutOdds)) {
      MF.getSubtarget().getInstrInfo()->insertUnconditionalBranch(
          Block, Next, Block.findBranchDebugLoc());
      Continues = false;
    }
  }
  return Chains;
}

void diversify::shuffleBlocks(MachineFunction &MF, const HeatMap &Heats,
                              Random &Dice) {
  std::vector<Chain> Chains = cutIntoChains(MF, Heats, Dice);
  auto AfterEntry = drop_begin(Chains);
  Dice.shuffle(AfterEntry);
  auto IsRare = [&](MachineBasicBlock *Block) {
    return Heats.at(Block) == Heat::Rare;
  };
  // Rare code stays out of the cache lines of the rest.
  for (bool Rare : {false, true})
    for (const Chain &Blocks : AfterEntry)
      if (all_of(Blocks, IsRare) == Rare)
        for (MachineBasicBlock *Block : Blocks)
          Block->moveAfter(&MF.back());
  assert(&MF.front() == Chains.front().front() && "the entry has moved");
}
