#include "baseline/Probes.h"

#include "common/Settings.h"
#include "common/X86.h"

#include "llvm/CodeGen/MachineFunctionPass.h"

using namespace llvm;
using namespace hauberk;

namespace {

class ProbesPass : public MachineFunctionPass {
public:
  static inline char ID;
  ProbesPass() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Hauberk stack probes"; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!(Settings::of(MF.getFunction()).value_or(Settings()).applied() &
          Baseline))
      return false;
    bool Changed = false;
    for (MachineBasicBlock &B : MF)
      for (MachineInstr &MI : B)
        Changed |= x86::makeProbeRead(MI);
    return Changed;
  }
};

} // namespace

Pass *hauberk::createProbesPass() { return new ProbesPass; }
