// Chooses where fillers go. Gaps are counted in bytes, as fingerprints are.

#include "diversify/Body.h"
#include "diversify/X86Fillers.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

/// The bytes of code to let pass before the next filler.
static unsigned drawGap(Heat Here, Random &Dice) {
  switch (Here) {
  case Heat::Hot:
    return Dice.between(32, 96);
  case Heat::Looping:
    return Dice.between(18, 38);
  default:
    return Dice.between(8, 30);
  }
}

/// A block's instructions, each with what is dead before it. Those that emit
/// nothing are left out, so that `-g` changes no choice.
static SmallVector<std::pair<MachineInstr *, Scratch>>
listCode(MachineBasicBlock &Block) {
  SmallVector<std::pair<MachineInstr *, Scratch>> Code;
  Scratch Dead;
  for (MachineInstr &MI : reverse(Block)) {
    if (MI.isMetaInstruction())
      continue;
    Dead.stepBackOver(MI);
    Code.emplace_back(&MI, Dead);
  }
  std::reverse(Code.begin(), Code.end());
  return Code;
}

void diversify::insertFillers(MachineFunction &MF, const HeatMap &Heats,
                              Random &Dice) {
  // The first instruction stays first, for the tools that patch it.
  bool IsFree = false;
  unsigned Passed = 0;
  for (MachineBasicBlock &Block : MF) {
    Heat Here = Heats.at(&Block);
    bool IsBusy = Here >= Heat::Looping;
    unsigned Gap = drawGap(Here, Dice);
    for (auto [MI, Dead] : listCode(Block)) {
      if (Passed >= Gap && IsFree && !isOpaque(*MI) && !clingsToPrevious(*MI)) {
        // A true no-op needs no execution unit.
        insertFiller(*MI, IsBusy ? Scratch() : Dead, Dice);
        Passed = 0;
        Gap = drawGap(Here, Dice);
      }
      // This is free, but can cost a debugger the value of an argument.
      if (IsBusy && Dice.oneIn(2))
        reencode(*MI);
      Passed += estimateSize(*MI);
      IsFree = !isOpaque(*MI) && !MI->isTerminator();
    }
    IsFree |= Block.getFirstTerminator() != Block.end();
  }
}
