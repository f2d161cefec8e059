// Mends what LLVM makes of __builtin_setjmp under -fcf-protection at -O0.
//
// It clears a register by an exclusive-or of undefined operands. The fast
// allocator gives those another register than the result, to which the first is
// tied. The result is then not zero, and the machine verifier rejects it.

#include "common/Step.h"

using namespace llvm;
using namespace hauberk;

static bool mendTie(MachineInstr &MI) {
  unsigned Tied = 0;
  if (MI.isInlineAsm() || !MI.getNumOperands() ||
      !MI.isRegTiedToUseOperand(0, &Tied))
    return false;
  Register Right = MI.getOperand(0).getReg();
  Register Wrong = MI.getOperand(Tied).getReg();
  if (!MI.getOperand(Tied).isUndef() || Wrong == Right)
    return false;
  for (MachineOperand &Use : MI.all_uses())
    if (Use.isUndef() && Use.getReg() == Wrong)
      Use.setReg(Right);
  return true;
}

static bool mendTies(MachineFunction &MF, const Settings &S) {
  bool Changed = false;
  if (S.Requested)
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &MI : Block)
        Changed |= mendTie(MI);
  return Changed;
}

static const MachineStep<mendTies> TiesStep("hauberk-baseline-ties");
