#include "returns/Commit.h"

using namespace llvm;
using namespace hauberk;

/// Of a spill, and so of a fill. It keeps both out of the common path.
static const BranchProbability Seldom(1, 16);

void WindowWriter::callRoutine(const Cursor &Code, StringRef Name,
                               const Home &Slot, MCRegister Holder) {
  if (R.Link && Holder != R.Tag)
    CPU.load(Code, R.Tag, Holder ? Home::in(Holder) : Slot);
  CPU.loadAddress(Code, R.Scratch,
                  Home::at(Slot.Base.getReg(), Slot.Offset + P.SlotToArea));
  if (!R.Link)
    CPU.loadAddress(Code, R.Tag, Slot);
  MachineInstrBuilder Call =
      CPU.call(Code, (Name + (P.CoversFramePointer ? "_frame" : "")).str());
  for (MCRegister Each : {R.Tag, R.Scratch, R.Older, R.Newest})
    Call.addReg(Each, RegState::Implicit);
  R.addDestroyed(Call, R.Tag);
  for (MCRegister Each : {R.Older, R.Newest, R.Flags})
    Call.addReg(Each, RegState::ImplicitDefine);
}

void WindowWriter::push(Cursor &Code, const Home &Slot, MCRegister Holder,
                        MachineBasicBlock &Spill) {
  branch(Code, Spill, Seldom, [&](const Cursor &At, MachineBasicBlock &To) {
    CPU.jumpOnZero(At, R.Older, /*IfZero=*/false, To);
  });
  if (!P.CoversFramePointer) {
    CPU.load(Code, R.Older, Home::in(R.Newest));
    CPU.load(Code, R.Newest, Holder ? Home::in(Holder) : Slot);
    return;
  }
  const FrameEntries &Entries = *CPU.frameEntries();
  branch(Code, Spill, Seldom, [&](const Cursor &At, MachineBasicBlock &To) {
    Entries.packFramePointer(At, R.Tag, To);
  });
  branch(Code, Spill, Seldom, [&](const Cursor &At, MachineBasicBlock &To) {
    Entries.packAddress(At, R.Scratch, Slot, To);
  });
  CPU.load(Code, R.Older, Home::in(R.Newest));
  Entries.add(Code, R.Newest, R.Scratch, R.Tag);
}

void WindowWriter::spill(const Cursor &Code, const Home &Slot,
                         MCRegister Holder) {
  callRoutine(Code, "__hauberk_spill", Slot, Holder);
  // In the window, the tag becomes a part of the next one.
  if (P.Chains)
    CPU.load(Code, R.Newest, Home::in(R.Tag));
  if (P.Shifts)
    CPU.shiftStack(Code);
}

void WindowWriter::commit(Cursor &Code, const Home &Slot, MCRegister Holder,
                          function_ref<void(Cursor &)> CompareHolders) {
  // An entry that comes from the holder is right whatever the slot holds.
  bool PushesHolder = P.Use == Window::Shared && !P.CoversFramePointer;
  if (!PushesHolder && !R.Link)
    CompareHolders(Code);
  if (P.Use != Window::Shared)
    return spill(Code, Slot, Holder);

  MachineBasicBlock &Rest = openBlock(Code);
  Cursor Aside = detour(Rest, Code.Location);
  push(Code, Slot, Holder, *Aside.Block);
  if (PushesHolder && !R.Link)
    CompareHolders(Aside);
  spill(Aside, Slot, Holder);
}

/// A callee may have saved the frame pointer unchecked. If it now pointed to
/// another frame, the check would pass there while the epilogue left through
/// this one. An epilogue with no fixed depth follows the frame pointer itself.
void WindowWriter::checkFramePointer(Cursor &Code, const Home &Slot,
                                     MachineBasicBlock *Fill) {
  if (!P.HasFramePointer || hasUnknownDepth(MF) || (P.Shifts && !Fill))
    return;
  auto IfElsewhere = [&](const Cursor &At, MachineBasicBlock &To) {
    int64_t Depth = CPU.framePointerDepth(MF, Slot);
    if (!Depth)
      return CPU.jumpIfDiffers(At, Home::in(R.StackPointer), R.FramePointer,
                               To);
    CPU.loadAddress(At, R.Tag, Home::at(R.StackPointer, Depth));
    CPU.jumpIfDiffers(At, Home::in(R.FramePointer), R.Tag, To);
  };
  if (P.Shifts)
    branch(Code, *Fill, Seldom, IfElsewhere);
  else
    Fail.failIf(Code, Failures::InFrame, IfElsewhere);
}

void WindowWriter::pop(Cursor &Code, const Home &Slot,
                       MachineBasicBlock &Fill) {
  branch(Code, Fill, Seldom, [&](const Cursor &At, MachineBasicBlock &To) {
    if (P.CoversFramePointer)
      CPU.frameEntries()->unpackAddress(At, R.Tag, R.Newest);
    CPU.jumpIfDiffers(At, Slot, P.CoversFramePointer ? R.Tag : R.Newest, To);
  });
  if (P.CoversFramePointer)
    branch(Code, Fill, Seldom, [&](const Cursor &At, MachineBasicBlock &To) {
      CPU.frameEntries()->unpackFramePointer(At, R.Tag, R.Newest);
      CPU.jumpIfDiffers(At, Home::at(R.FramePointer), R.Tag, To);
    });
  CPU.load(Code, R.Newest, Home::in(R.Older));
  CPU.clear(Code, R.Older, /*KeepFlags=*/false);
}

void WindowWriter::fill(Cursor &Code, const Home &Slot) {
  if (P.Use >= Window::Owned)
    CPU.clear(Code, R.Newest, /*KeepFlags=*/false);
  callRoutine(Code, "__hauberk_fill", Slot);
  Fail.failIf(Code, Failures::InFrame,
              [&](const Cursor &At, MachineBasicBlock &To) {
                CPU.jumpIfRefused(At, To);
              });
}

void WindowWriter::check(Cursor &Code, const Home &Slot) {
  if (P.Use != Window::Shared) {
    checkFramePointer(Code, Slot, nullptr);
    return fill(Code, Slot);
  }
  MachineBasicBlock &Rest = openBlock(Code);
  Cursor Aside = detour(Rest, Code.Location);
  checkFramePointer(Code, Slot, Aside.Block);
  pop(Code, Slot, *Aside.Block);
  fill(Aside, Slot);
  Code = Cursor(Rest, Rest.begin(), Code.Location);
}
