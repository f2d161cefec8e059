// Counts a function's landing pad as part of its prologue.
//
// A debugger puts a function's breakpoint where the line table says that the
// prologue ends. Our prologues branch, and LLVM then takes the first
// instruction that is not flagged as setting up the frame. That would be the
// pad, where the arguments are not yet in their places.

#include "common/Step.h"
#include "target/Target.h"

using namespace llvm;
using namespace hauberk;

static bool flagEntryPad(MachineFunction &MF, const Settings &S) {
  auto First = find_if(MF.front(), [](const MachineInstr &MI) {
    return !MI.isMetaInstruction();
  });
  if (!S.Requested || First == MF.front().end() ||
      !Processor::of(MF).isLandingPad(*First))
    return false;
  First->setFlag(MachineInstr::FrameSetup);
  return true;
}

static const MachineStep<flagEntryPad>
    EntryPadStep("hauberk-baseline-entry-pad");
