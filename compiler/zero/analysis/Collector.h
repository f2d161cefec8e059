// Turns the uses of one object's address into events.

#ifndef HAUBERK_ZERO_ANALYSIS_COLLECTOR_H
#define HAUBERK_ZERO_ANALYSIS_COLLECTOR_H

#include "zero/analysis/Analysis.h"

#include "llvm/ADT/SetVector.h"

namespace llvm {
class IntrinsicInst;
} // namespace llvm

namespace hauberk::zero {

class Collector {
public:
  Collector(Analysis &Whole, View &V, llvm::Value &Root, bool IsParameter);
  Accesses run();

private:
  // Accesses.cpp: instructions.
  void visit(llvm::Use &U);
  void visitLoad(llvm::LoadInst &Load);
  void visitPhi(llvm::PHINode &Phi, llvm::Use &U);
  bool visitFill(llvm::CallInst &Fill);
  bool visitIntrinsic(llvm::IntrinsicInst &Call, llvm::Use &U);
  bool isDifference(llvm::Instruction &Cast) const;
  void addNullEdges();
  void addChoices();
  void addReturn(llvm::Value *Result, llvm::BasicBlock *From,
                 llvm::BasicBlock *To, unsigned Depth);
  void sortEvents();

  // Calls.cpp: summaries and models.
  void visitCall(llvm::CallBase &Call, llvm::Use &U);
  bool applySummaries(llvm::CallBase &Call, llvm::Use &U);
  bool applyModel(llvm::CallBase &Call, llvm::Use &U, const Model &Known);
  bool applyFormat(llvm::CallBase &Call, llvm::Use &U, const Model &Known);
  void applyWrite(llvm::CallBase &Call, const llvm::SCEV *Start,
                  const Effect &E, bool CanFail);
  void applyOutcomes(llvm::CallBase &Call, const llvm::SCEV *Start,
                     llvm::ArrayRef<Outcome> Outcomes);
  void distrustStrings();
  const llvm::SCEV *amount(const llvm::CallBase &Call, const Amount &Size);
  llvm::SmallVector<const llvm::SCEV *, 3> resultForms(llvm::CallBase &Call);

  // Loops.cpp.
  void sumUpLoops();
  void sumUp(const llvm::Loop &L, llvm::ArrayRef<Event> Writes);
  bool precedes(const Event &E, const llvm::BasicBlock *Block) const;

  const llvm::SCEV *offset(llvm::Use &U) {
    return V.offset(U, &Root, llvm::cast<llvm::Instruction>(U.getUser()));
  }
  const llvm::SCEV *sizeOf(llvm::Type *T);
  Event &add(Event E);
  /// On the way on, if `At` is an invoke.
  Event &addAfter(Event::Action Does, llvm::Instruction &At, Extent Where);
  void read(Exposure E);
  void escape(llvm::Instruction &At);
  Event &touch(llvm::Instruction &At, Extent Where);
  /// `Content` is a scalar, the byte of a memset or the source of a copy.
  void write(llvm::Instruction &At, Extent Where,
             const llvm::Value *Content = nullptr);
  void copyOut(llvm::Instruction &At, Extent Where, llvm::Value *To);

  Analysis &Whole;
  View &V;
  llvm::Value &Root;
  Accesses Found;
  /// The pointers that may be derived from the root.
  llvm::SmallSetVector<llvm::Value *, 16> Derived;
  llvm::SmallVector<llvm::Instruction *> Casts, Calls;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> Busy;
  /// For an event in a block that never runs.
  Event Discarded{};
};

} // namespace hauberk::zero

#endif
