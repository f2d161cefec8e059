// A function as the analysis sees it, and arithmetic on places within objects.

#ifndef HAUBERK_ZERO_ANALYSIS_VIEW_H
#define HAUBERK_ZERO_ANALYSIS_VIEW_H

#include "zero/Bytes.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"

namespace hauberk::zero {

/// Bytes of an object: a signed offset and an unsigned length, both of 64 bits.
/// Either is null if it is unknown.
struct Extent {
  const llvm::SCEV *Start = nullptr, *Length = nullptr;

  bool operator==(const Extent &Other) const {
    return Start == Other.Start && Length == Other.Length;
  }
};

std::optional<int64_t> constantOf(const llvm::SCEV *S);

/// A call's operand that it neither accesses nor keeps, as where `pointers`
/// checks a slot.
bool takesOnlyAddress(llvm::Use &U);

class View {
public:
  /// Code from the front end keeps every variable in memory. With `Promote`,
  /// the view is a copy that has them in registers, and the function itself
  /// stays as it is, which -O0 needs.
  View(llvm::Function &Original, bool Promote,
       llvm::TargetLibraryInfo &Library);

  llvm::Function &function() const { return Body; }
  /// For a fill of the original.
  llvm::Instruction *counterpart(llvm::Instruction *Fill) const {
    return Copy ? Fills.lookup(Fill) : Fill;
  }
  bool isExact() const { return Original.isDefinitionExact(); }
  bool isInCycle(const llvm::BasicBlock *Block) const {
    return Cyclic.contains(Block);
  }
  llvm::ArrayRef<llvm::BasicBlock *> returns() const { return Returns; }
  /// Its place in reverse post-order.
  unsigned rank(const llvm::BasicBlock *Block) const {
    return Ranks.lookup(Block);
  }
  /// False once the work on this function is out of proportion to its size.
  bool spend(size_t Steps) { return (Budget -= int64_t(Steps)) > 0; }

  const llvm::SCEV *number(int64_t Value);
  /// That of a scalable vector is no constant.
  const llvm::SCEV *size(llvm::TypeSize Bytes);
  /// An unsigned integer, as `At` sees it.
  const llvm::SCEV *length(llvm::Value *V, const llvm::Instruction *At);
  /// Null unless `Pointer` is certain to be derived from `Root`.
  const llvm::SCEV *offset(llvm::Value *Pointer, llvm::Value *Root,
                           const llvm::Instruction *At);
  /// Null if either is.
  const llvm::SCEV *sum(const llvm::SCEV *A, const llvm::SCEV *B);

  /// What is known of an integer or a pointer on the way from one block to the
  /// next.
  llvm::ConstantRange rangeOnEdge(llvm::Value *V, llvm::BasicBlock *From,
                                  llvm::BasicBlock *To);
  /// The branches whose way depends on `V`.
  llvm::SmallVector<llvm::Instruction *> branchesOn(llvm::Value *V);

  /// What `Where` spans over all rounds of the loops around `At`.
  Extent overLoops(Extent Where, const llvm::Instruction *At);
  /// All that it may include.
  Bytes hull(Extent Where);
  /// With `StartsObject`, nothing lies before offset 0.
  bool covers(Extent Outer, Extent Inner, const llvm::Instruction *At,
              bool StartsObject);
  /// A callee's expression in our terms. Null unless it depends on parameters
  /// alone.
  const llvm::SCEV *translate(const llvm::SCEV *S, const llvm::CallBase &Call);

private:
  struct Eraser {
    void operator()(llvm::Function *F) const { F->eraseFromParent(); }
  };

  llvm::Function *copyOriginal();
  bool atMost(const llvm::SCEV *A, const llvm::SCEV *B,
              const llvm::Instruction *At);

  llvm::Function &Original;
  llvm::DenseMap<const llvm::Instruction *, llvm::Instruction *> Fills;
  std::unique_ptr<llvm::Function, Eraser> Copy;
  llvm::Function &Body;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Ranks;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Cyclic;
  llvm::SmallVector<llvm::BasicBlock *, 1> Returns;
  int64_t Budget = 0;

public:
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::AssumptionCache Assumptions;
  llvm::ScalarEvolution Scalars;
  llvm::LazyValueInfo Ranges;
  /// longjmp makes paths that the control-flow graph lacks.
  bool ReturnsTwice;
};

} // namespace hauberk::zero

#endif
