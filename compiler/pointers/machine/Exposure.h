// Finds where the register allocator has let a trusted value reach memory.
//
// The search starts at each instruction that needs a trusted value, such as an
// indirect call, and goes backwards through the copies and the arithmetic that
// made it. A read is *exposed* if it is of a spill slot, or if a call lies
// between it and the write, since the callee may save the register:
//
//     saved = argument     the write
//     call parse           which may push `saved`, and pop something else
//     call *saved          an exposed read
//
// An exposed constant can be made again. Any other value needs a ticket.

#ifndef HAUBERK_POINTERS_MACHINE_EXPOSURE_H
#define HAUBERK_POINTERS_MACHINE_EXPOSURE_H

#include "pointers/machine/Reads.h"

#include "llvm/ADT/MapVector.h"

namespace hauberk::pointers {

/// The exposed reads of one location that share writers, and so a ticket.
struct Web {
  Location Where;
  llvm::SmallVector<llvm::MachineInstr *> Readers;
  Ways All;
  /// False if it only leads to a table.
  bool MayBeCode = false;
};

struct Exposure {
  std::vector<Web> Webs;
  /// Each exposed read of a constant, with an instruction that makes it.
  llvm::MapVector<Access, llvm::MachineInstr *> Constants;
  /// The instructions that work on a trusted value in its spill slot. While
  /// there are any, the rest is incomplete.
  llvm::SmallSetVector<llvm::MachineInstr *, 4> Folded;
  /// The instructions that make constants which must be trusted.
  llvm::SmallPtrSet<llvm::MachineInstr *, 8> Sources;
};

Exposure findExposure(llvm::MachineFunction &MF, const Reads &Flow);

} // namespace hauberk::pointers

#endif
