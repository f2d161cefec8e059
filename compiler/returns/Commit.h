// Writes the steps of returns/Window.h. docs/formats.md has their instructions.

#ifndef HAUBERK_RETURNS_COMMIT_H
#define HAUBERK_RETURNS_COMMIT_H

#include "returns/Branches.h"
#include "returns/Plan.h"

namespace hauberk {

class WindowWriter {
public:
  WindowWriter(llvm::MachineFunction &MF, const Plan &P, Failures &Fail)
      : MF(MF), P(P), Fail(Fail), CPU(Processor::of(MF)), R(CPU.registers()) {}

  /// `Holder` has the return address, if any register does. With a link
  /// register, the routines take that address and not its slot.
  /// `CompareHolders` proves the words in the frame, which come into use after
  /// it.
  void commit(Cursor &Code, const Home &Slot, llvm::MCRegister Holder,
              llvm::function_ref<void(Cursor &)> CompareHolders);
  /// Checks the frame, and gives the caller its window back.
  void check(Cursor &Code, const Home &Slot);

private:
  void push(Cursor &Code, const Home &Slot, llvm::MCRegister Holder,
            llvm::MachineBasicBlock &Spill);
  void spill(const Cursor &Code, const Home &Slot, llvm::MCRegister Holder);
  void pop(Cursor &Code, const Home &Slot, llvm::MachineBasicBlock &Fill);
  void fill(Cursor &Code, const Home &Slot);
  void checkFramePointer(Cursor &Code, const Home &Slot,
                         llvm::MachineBasicBlock *Fill);
  void callRoutine(const Cursor &Code, llvm::StringRef Name, const Home &Slot,
                   llvm::MCRegister Holder = {});

  llvm::MachineFunction &MF;
  const Plan &P;
  Failures &Fail;
  const Processor &CPU;
  const Registers &R;
};

} // namespace hauberk

#endif
