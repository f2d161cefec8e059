#include "common/DeadEnds.h"

#include "common/ProtectionStep.h"
#include "common/X86.h"

using namespace llvm;
using namespace hauberk;

/// The reports of failed checks do not count: the audit knows them.
static bool callsUnknown(const MachineInstr &MI) {
  if (!MI.isCall() || !MI.getNumOperands() || MI.getOperand(0).isSymbol())
    return false;
  if (!MI.getOperand(0).isGlobal())
    return true;
  const GlobalValue &Callee = *MI.getOperand(0).getGlobal();
  return Callee.isDeclarationForLinker() &&
         !Callee.getName().starts_with("__hauberk_") &&
         Callee.getName() != "__stack_chk_fail";
}

static bool isLandingPad(const MachineBasicBlock *B) { return B->isEHPad(); }

static bool runsOffItsEnd(const MachineBasicBlock &B) {
  return all_of(B.successors(), isLandingPad) &&
         none_of(B, [](const MachineInstr &MI) {
           return MI.isTerminator() || MI.getDesc().isTrap();
         });
}

/// A call that has a handler ends its block, and goes on in an empty one.
static bool followsCall(const MachineBasicBlock &B) {
  return any_of(B, callsUnknown) ||
         any_of(B.predecessors(), [](const MachineBasicBlock *Before) {
           return any_of(Before->successors(), isLandingPad) &&
                  any_of(*Before, callsUnknown);
         });
}

static bool trapDeadEnds(MachineFunction &MF) {
  bool Changed = false;
  for (MachineBasicBlock &B : MF)
    if (runsOffItsEnd(B) && followsCall(B)) {
      x86::Builder(B, B.end()).trap();
      Changed = true;
    }
  return Changed;
}

Pass *hauberk::createDeadEndsPass() {
  return new ProtectionStep<Returns | Baseline | Cookies, trapDeadEnds>(
      "Hauberk dead ends");
}
