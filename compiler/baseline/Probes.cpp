#include "baseline/Probes.h"

#include "common/ProtectionStep.h"
#include "common/X86.h"

using namespace llvm;
using namespace hauberk;

static bool makeProbesRead(MachineFunction &MF) {
  bool Changed = false;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : B)
      Changed |= x86::makeProbeRead(MI);
  return Changed;
}

Pass *hauberk::createProbesPass() {
  return new ProtectionStep<Baseline, makeProbesRead>("Hauberk stack probes");
}
