// Gives a function the kind of frame that alloca would, so that its stack
// pointer may move.

#include "jitter/Scope.h"

#include "abi/jitter.h"
#include "target/Target.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk;

static constexpr Align Step = Align::Constant<1 << SHIFT_STEP_BITS>();

static bool anyInstruction(const MachineFunction &MF,
                           function_ref<bool(const MachineInstr &)> Test) {
  return any_of(MF,
                [&](const MachineBasicBlock &B) { return any_of(B, Test); });
}

/// Whether inline assembly, an instruction or a calling convention needs it.
static bool isTaken(const MachineFunction &MF, MCRegister Whole) {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  auto IsSet = [&](MCRegister Part) {
    return !MRI.def_empty(Part) || MRI.isLiveIn(Part);
  };
  auto Clobbers = [&](const MachineOperand &Operand) {
    return Operand.isRegMask() && Operand.clobbersPhysReg(Whole);
  };
  return any_of(MRI.getTargetRegisterInfo()->subregs_inclusive(Whole), IsSet) ||
         anyInstruction(MF, [&](const MachineInstr &MI) {
           return MI.isCall() && any_of(MI.operands(), Clobbers);
         });
}

static bool hasWideArgument(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->isInlineAsm() || isa<IntrinsicInst>(Call))
    return false;
  return any_of(Call->args(), [&](const Use &Argument) {
    unsigned Number = Argument.getOperandNo();
    Type *Passed = Argument->getType();
    if (Call->isByValArgument(Number))
      return Call->getParamAlign(Number).valueOrOne() > Step;
    return Passed->isSized() &&
           I.getDataLayout().getABITypeAlign(Passed) > Step;
  });
}

/// Whether a callee may count on more alignment than a shift keeps.
static bool alignsCalls(const MachineFunction &MF) {
  const TargetSubtargetInfo &Target = MF.getSubtarget();
  if (Target.getFrameLowering()->getStackAlign() > Step)
    return true;
  const TargetInstrInfo &TII = *Target.getInstrInfo();
  return MF.getFrameInfo().getMaxAlign() > Step &&
         any_of(instructions(MF.getFunction()), hasWideArgument) &&
         anyInstruction(MF, [&](const MachineInstr &MI) {
           return TII.isFrameSetup(MI) && TII.getFrameSize(MI);
         });
}

bool jitter::makeFrameVariable(MachineFunction &MF) {
  if (alignsCalls(MF))
    return false;
  if (MF.getFrameInfo().hasVarSizedObjects())
    return true;

  const Registers &R = Processor::of(MF).registers();
  const TargetSubtargetInfo &Target = MF.getSubtarget();
  bool Realigned = Target.getRegisterInfo()->hasStackRealignment(MF);
  if ((!Target.getFrameLowering()->hasFP(MF) && isTaken(MF, R.FramePointer)) ||
      (Processor::of(MF).mayNeedBasePointer(MF) && isTaken(MF, R.BasePointer)))
    return false;
  // The reserved registers are fixed by now, and LLVM silently drops the
  // alignment unless the base pointer is among them.
  if (Realigned)
    MF.getRegInfo().reserveReg(R.BasePointer, Target.getRegisterInfo());
  MF.getFrameInfo().CreateVariableSizedObject(Align(1), nullptr);
  MF.getRegInfo().freezeReservedRegs();
  return true;
}
