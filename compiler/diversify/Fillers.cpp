// Chooses where fillers go. Gaps are counted in bytes, as fingerprints are.

#include "diversify/Body.h"
#include "target/Target.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

#define DEBUG_TYPE "hauberk-diversify"
ALWAYS_ENABLED_STATISTIC(NumFillers, "Fillers inserted");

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

/// Whether its bytes, or what it reads, are more than its operands say.
static bool isOpaque(const MachineInstr &MI) {
  return MI.isInlineAsm() || MI.isBundle() ||
         (MI.isPseudo() && !MI.isCall() && !MI.isReturn()) ||
         Processor::of(*MI.getMF()).hidesRegisterUse(MI);
}

/// What is dead before an instruction, from what is dead after it. This trusts
/// no list of live registers: only one that the same block is about to
/// overwrite is dead.
static DeadRegisters deadBefore(const MachineInstr &MI, DeadRegisters Dead) {
  if (isOpaque(MI) || MI.isCall() || MI.isTerminator() ||
      MI.hasUnmodeledSideEffects())
    return {};
  const Registers &All = Processor::of(*MI.getMF()).registers();
  const TargetRegisterInfo *Info = MI.getMF()->getSubtarget().getRegisterInfo();
  Dead.Flags = (Dead.Flags || MI.definesRegister(All.Flags, Info)) &&
               !MI.readsRegister(All.Flags, Info);
  for (auto [Index, R] : enumerate(All.Fillable)) {
    // An implicit result may stand for the write of a mere part.
    auto Overwrites = [Info, R = R](const MachineOperand &Result) {
      return Result.isReg() && Info->isSubRegisterEq(Result.getReg(), R);
    };
    if (MI.readsRegister(R, Info))
      Dead.Fillable &= ~(1U << Index);
    else if (any_of(MI.defs(), Overwrites))
      Dead.Fillable |= 1U << Index;
  }
  return Dead;
}

/// A block's instructions, each with what is dead before it. Those that emit
/// nothing are left out, so that `-g` changes no choice.
static SmallVector<std::pair<MachineInstr *, DeadRegisters>>
listCode(MachineBasicBlock &Block) {
  SmallVector<std::pair<MachineInstr *, DeadRegisters>> Code;
  DeadRegisters Dead;
  for (MachineInstr &MI : reverse(Block)) {
    if (MI.isMetaInstruction())
      continue;
    Dead = deadBefore(MI, Dead);
    Code.emplace_back(&MI, Dead);
  }
  std::reverse(Code.begin(), Code.end());
  return Code;
}

void diversify::insertFillers(MachineFunction &MF, const HeatMap &Heats,
                              Random &Dice) {
  const Processor &CPU = Processor::of(MF);
  // The first instruction stays first, for the tools that patch it.
  bool IsFree = false;
  unsigned Passed = 0;
  for (MachineBasicBlock &Block : MF) {
    Heat Here = Heats.at(&Block);
    bool IsBusy = Here >= Heat::Looping;
    unsigned Gap = drawGap(Here, Dice);
    for (auto [MI, Dead] : listCode(Block)) {
      if (Passed >= Gap && IsFree && !isOpaque(*MI) &&
          !CPU.clingsToPrevious(*MI)) {
        // Debuggers take it for a part of the instruction that follows.
        Cursor Code(*MI);
        Code.Flags = MI->getFlags() &
                     (MachineInstr::FrameSetup | MachineInstr::FrameDestroy);
        // A true no-op needs no execution unit.
        CPU.insertFiller(Code, IsBusy ? DeadRegisters() : Dead, Dice);
        ++NumFillers;
        Passed = 0;
        Gap = drawGap(Here, Dice);
      }
      // This is free, but can cost a debugger the value of an argument.
      if (IsBusy && Dice.oneIn(2))
        CPU.reencode(*MI);
      Passed += CPU.estimateSize(*MI);
      IsFree = !isOpaque(*MI) && !MI->isTerminator();
    }
    IsFree |= Block.getFirstTerminator() != Block.end();
  }
}
