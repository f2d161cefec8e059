#include "common/DeadEnds.h"

#include "common/Settings.h"
#include "common/X86.h"

#include "llvm/CodeGen/MachineFunctionPass.h"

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

namespace {

class DeadEndsPass : public MachineFunctionPass {
public:
  static inline char ID;
  DeadEndsPass() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Hauberk dead ends"; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!(Settings::of(MF.getFunction()).value_or(Settings()).applied() &
          (Returns | Baseline | Cookies)))
      return false;
    bool Changed = false;
    for (MachineBasicBlock &B : MF)
      if (runsOffItsEnd(B) && followsCall(B)) {
        x86::Builder(B, B.end()).trap();
        Changed = true;
      }
    return Changed;
  }
};

} // namespace

Pass *hauberk::createDeadEndsPass() { return new DeadEndsPass; }
