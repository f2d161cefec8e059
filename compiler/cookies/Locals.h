// What `cookies` asks about a function's locals, and where it puts them.

#ifndef HAUBERK_COOKIES_LOCALS_H
#define HAUBERK_COOKIES_LOCALS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Instructions.h"

namespace hauberk::cookies {

bool isBuffer(const llvm::AllocaInst &Local);
bool holdsPointer(const llvm::Type *T);

enum class Level : uint8_t { Off, Buffers, Strict };

Level levelOf(const llvm::Function &F);

/// Whether this level guards the local, unless it stays in bounds.
bool guards(Level L, const llvm::AllocaInst &Local);

using LocalSet = llvm::DenseSet<const llvm::AllocaInst *>;

/// Those of `Locals` that LLVM's stack safety analysis cannot prove to stay in
/// bounds, in their own function and in the module's that it calls.
LocalSet findExposed(llvm::Module &M,
                     llvm::ArrayRef<llvm::AllocaInst *> Locals);

/// Marks the function's locals that may overflow, and has them put above those
/// that cannot. It turns on the strong stack protector, whose order it takes.
void planLayout(llvm::Function &F, const LocalSet &Exposed);

/// Has the cookie's slot put where a canary would be.
void placeAboveLocals(llvm::AllocaInst &Slot);

/// Whether planLayout() has marked the local.
bool isExposed(const llvm::AllocaInst *Local);

/// A structure that was passed by value, and the local that stands for it.
struct Shadow {
  llvm::Argument *Parameter;
  llvm::AllocaInst *Local;
  llvm::CallInst *Copy;

  /// Goes back to using the parameter.
  void undo() const;
};

llvm::SmallVector<Shadow, 0> shadowStructures(llvm::Function &F);

/// Copies the records that arrive as pointers into the caller's frame. It runs
/// before the optimiser, which removes the copies that it can.
void copyRecordsOfCaller(llvm::Function &F);

/// Has the pointers and integers on the stack read once, at the entry. They
/// then live in registers or in spill slots, which lie below the buffers.
void shadowScalars(llvm::Function &F);

} // namespace hauberk::cookies

#endif
