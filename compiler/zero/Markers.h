// How zeroing looks between its placing and its lowering.
//
// Every allocation first gets a *fill*, and the analysis takes away those that
// it proves needless. So whatever is not analysed is zeroed. A fill writes its
// site's *byte*, which the optimiser takes for an unknown value: it can split,
// forward and drop a fill, but cannot lean on one to drop the program's own
// stores of zero.

#ifndef HAUBERK_ZERO_MARKERS_H
#define HAUBERK_ZERO_MARKERS_H

#include "llvm/IR/IRBuilder.h"

namespace hauberk::zero {

/// What makes an unwritten byte unsafe.
enum class Policy : uint8_t { Reads, Leaks, All };

enum class Marker : uint8_t {
  Byte,   ///< i8 (site, policy)
  Flag,   ///< i64 (byte, flag): the flag if the site is zeroed, or else 0
  Usable, ///< i64 (block): how much of it realloc keeps
  // The fills of heap blocks: (block, size, from, to, byte). Those of the stack
  // are memsets.
  Block,
  ResizableBlock, ///< Covers the slack too
  FlaggedBlock,   ///< The allocator does the work
  FlaggedResizableBlock,
};

/// An attribute of a fill whose block libc or the C++ library has just
/// returned.
inline constexpr llvm::StringLiteral FromLibrary = "hauberk-from-library";

enum BlockOperand : uint8_t {
  BlockAt,
  BlockSize,
  BlockFrom,
  BlockTo,
  BlockByte
};

std::optional<Marker> markerOf(const llvm::Value *V);
inline bool coversSlack(std::optional<Marker> Kind) {
  return Kind == Marker::ResizableBlock ||
         Kind == Marker::FlaggedResizableBlock;
}
bool isBlockFill(const llvm::Value *V);
bool isFill(const llvm::Value *V);
llvm::CallInst *createMarker(llvm::IRBuilder<> &B, Marker Kind,
                             llvm::ArrayRef<llvm::Value *> Operands);
llvm::SmallVector<llvm::CallInst *> callsOf(llvm::Module &M, Marker Kind);

/// The routines of runtime/zero/heap.c, which the lowering adds to the module.
inline constexpr llvm::StringLiteral RoutinePrefix = "__hauberk_zero_";
llvm::CallInst *callRoutine(llvm::IRBuilder<> &B, llvm::StringRef Name,
                            llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Arguments);

/// Null if the optimiser has merged the bytes of several sites.
llvm::CallInst *siteOf(const llvm::CallInst &Fill);
/// Also of a site.
Policy policyOf(const llvm::CallInst &Fill);

} // namespace hauberk::zero

#endif
