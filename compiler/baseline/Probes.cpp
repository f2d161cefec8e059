// The stack-clash probes are LLVM's, and what they lack differs by processor.

#include "common/Step.h"
#include "target/Target.h"

using namespace llvm;
using namespace hauberk;

static bool mendProbes(MachineFunction &MF, const Settings &S) {
  return S.applies(Baseline) && Processor::of(MF).mendProbes(MF);
}

static const MachineStep<mendProbes> ProbesStep("hauberk-baseline-probes");
