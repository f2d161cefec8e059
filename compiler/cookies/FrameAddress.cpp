// Hides a cookie's reads of the frame pointer from frame lowering.
//
// LLVM saves the frame and base pointers around assembly or a call that changes
// them. If the same block goes on to name the frame pointer, it restores them
// too late or not at all. So such a function asks for an address in its frame
// instead, which frame lowering turns back into a copy.

#include "common/Step.h"
#include "target/Target.h"

#include "llvm/CodeGen/MachineFrameInfo.h"

using namespace llvm;
using namespace hauberk;

static bool hideReads(MachineFunction &MF, const Settings &S) {
  if (!S.applies(Cookies) || !MF.getFrameInfo().isFrameAddressTaken())
    return false;
  const Processor &CPU = Processor::of(MF);
  const Registers &R = CPU.registers();
  const TargetRegisterInfo *TRI = MF.getSubtarget().getRegisterInfo();
  SmallVector<MachineInstr *> Reads;
  bool Saves = false;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : B) {
      // The frame pointer of such a function lies elsewhere.
      if (MI.isReturn() && CPU.movesReturnAddress(MI))
        return false;
      if (MI.isCopy() && MI.getOperand(1).getReg() == R.FramePointer)
        Reads.push_back(&MI);
      Saves |= (MI.isCall() || MI.isInlineAsm()) &&
               (MI.modifiesRegister(R.FramePointer, TRI) ||
                MI.modifiesRegister(R.BasePointer, TRI));
    }
  std::optional<int> Slot = Saves ? CPU.returnAddressObject(MF) : std::nullopt;
  if (!Slot)
    return false;
  Home Frame = Home::ofObject(*Slot);
  Frame.Offset -= MF.getDataLayout().getPointerSize();
  for (MachineInstr *Read : Reads) {
    CPU.loadAddress(Cursor(*Read), Read->getOperand(0).getReg(), Frame);
    Read->eraseFromParent();
  }
  return true;
}

static const MachineStep<hideReads>
    FrameAddressStep("hauberk-cookies-frame-address");
