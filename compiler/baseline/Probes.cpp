#include "baseline/Probes.h"

#include "common/ProtectionStep.h"
#include "common/X86.h"

#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;

static constexpr int64_t Page = 4096;

/// `Growth` makes room for a call's arguments. An `alloca` or a shift of
/// `jitter` may have left the stack untouched before it.
static bool probeArguments(MachineInstr &Growth) {
  MachineOperand *Size = x86::constantStackGrowth(Growth);
  if (!Size || Size->getImm() <= Page / 2 ||
      Growth.getFlag(MachineInstr::FrameSetup))
    return false;
  MachineFunction &MF = *Growth.getMF();
  bool UnwindsByStackPointer =
      MF.needsFrameMoves() && !MF.getSubtarget().getFrameLowering()->hasFP(MF);
  x86::Builder Code(*Growth.getParent(), Growth, Growth.getDebugLoc());
  Code.probeStack();
  int64_t Done = 0;
  for (; Size->getImm() - Done > Page; Done += Page) {
    Code.growStack(Page);
    if (UnwindsByStackPointer)
      Code.describeGrowth(Page);
    Code.probeStack();
  }
  Size->setImm(Size->getImm() - Done);
  // LLVM's own description, of the whole, comes next.
  if (UnwindsByStackPointer && Done)
    x86::Builder(*Growth.getParent(), std::next(Growth.getIterator()))
        .describeGrowth(-Done);
  return true;
}

static bool mendProbes(MachineFunction &MF) {
  bool HasProbes = MF.getFunction().hasFnAttribute("probe-stack");
  bool Changed = false;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : B)
      Changed |= x86::makeProbeRead(MI) || (HasProbes && probeArguments(MI));
  return Changed;
}

Pass *hauberk::createProbesPass() {
  return new ProtectionStep<Baseline, mendProbes>("Hauberk stack probes");
}
