// Makes room in finished machine code for a routine's registers.

#ifndef HAUBERK_COMMON_BORROW_H
#define HAUBERK_COMMON_BORROW_H

#include "target/Target.h"

#include "llvm/CodeGen/LivePhysRegs.h"

namespace hauberk {

/// Frees registers at a point. What they hold may be a trusted code pointer, so
/// it waits in another register if any is free, and only otherwise in the
/// frame.
class Borrowed {
public:
  explicit Borrowed(const Cursor &Code);

  bool isLive(llvm::MCRegister R) const;
  /// These may be overwritten from here on. It leaves `Busy` alone.
  void take(llvm::ArrayRef<llvm::MCRegister> Wanted,
            llvm::ArrayRef<llvm::MCRegister> Busy = {});
  /// The same for the vector registers that the MAC routines destroy.
  void takeVectorScratch();
  /// Restores them at that point, or at a later one.
  void giveBack(const Cursor &At) const;

private:
  Cursor Code;
  const Processor &CPU;
  llvm::LivePhysRegs Live;
  llvm::SmallVector<std::pair<llvm::MCRegister, Home>, 4> Saved;
};

} // namespace hauberk

#endif
