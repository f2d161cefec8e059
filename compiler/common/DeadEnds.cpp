// Puts a trap after each call of another file's function that is said never to
// return. Nothing in the finished file bears that out, and the code that
// happens to follow would find the return address in the wrong state.

#include "common/Step.h"
#include "target/Target.h"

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

static bool trapDeadEnds(MachineFunction &MF, const Settings &S) {
  if (!S.applies(Returns | Baseline | Cookies))
    return false;
  bool Changed = false;
  for (MachineBasicBlock &B : MF)
    if (runsOffItsEnd(B) && followsCall(B)) {
      Processor::of(MF).trap(B);
      Changed = true;
    }
  return Changed;
}

static const MachineStep<trapDeadEnds> DeadEndsStep("hauberk-dead-ends");
