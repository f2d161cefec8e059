// Which unwritten bytes of an object can reach a sink.
//
// One object is analysed at a time, in two steps. The uses of its address
// become a list of *events* (Accesses.cpp, Calls.cpp). A data-flow pass then
// carries the set of *pending* bytes, those that may be unwritten, from event
// to event (Flow.cpp):
//
//     struct { char kind; int id; } m;    Fill  0-7    pending 0-7
//     m.kind = 1;                         Write 0      pending 1-7
//     set(&m.id);                         Write 4-7    pending 1-3
//     write(fd, &m, 8);                   Read  0-7    exposes 1-3
//
// The same two steps, for what a parameter points to and with every byte
// pending, give the parameter's *summary*, from which its callers get their
// events. Where a length is no constant, *facts* such as "the first n bytes are
// written" stand in for the set.

#ifndef HAUBERK_ZERO_ANALYSIS_ANALYSIS_H
#define HAUBERK_ZERO_ANALYSIS_ANALYSIS_H

#include "library/Models.h"
#include "zero/Markers.h"
#include "zero/analysis/View.h"

#include "llvm/Analysis/TargetLibraryInfo.h"

#include <deque>
#include <map>

namespace hauberk::zero {

using library::Amount;
using library::Condition;
using library::Effect;
using library::Model;
using library::Models;

enum class Sink : uint8_t {
  Read,   ///< The program uses the bytes
  Output, ///< They leave the program
  Lost,   ///< They, or their address, go where the analysis cannot follow
  Budget,
};

/// Bytes that reach a sink: at `At`, or by way of it.
struct Exposure {
  const llvm::Instruction *At = nullptr;
  Sink Kind = Sink::Lost;
  Extent Where = {};
  /// Only up to the first zero byte.
  bool AsString = false;
  Bytes Unsafe = Bytes::all();
  /// Those that, on some path, nothing was even meant to write.
  Bytes Untouched = Bytes::all();
  const Exposure *Then = nullptr;
};

/// Holds on every path to some place.
struct Fact {
  enum Claim : uint8_t {
    Written,
    String, ///< Written up to and including a zero byte
    Called, ///< The object has not been filled since `Call`
  };
  Claim Says;
  Extent Where;
  const llvm::Instruction *Call = nullptr;

  bool operator==(const Fact &Other) const {
    return Says == Other.Says && Where == Other.Where && Call == Other.Call;
  }
};

/// What a call has surely done if its result lies in a range. A pointer counts
/// as its address.
struct Outcome {
  llvm::ConstantRange Result;
  Bytes Written = {};
  llvm::SmallVector<Fact, 2> Facts = {};
};

struct Event {
  /// In the order in which one instruction's take effect.
  enum Action : uint8_t {
    Reset, ///< A life begins or ends
    Fill,
    Read,
    Escape,
    Touch, ///< May write, at most `Reach`
    Call,
    Write,
    Terminate, ///< Has written a zero byte
    String,
    Choose, ///< `Via` takes its value, and that may be the object's `Reach`
    Return,
  };
  Action Does;
  const llvm::Instruction *At;
  Extent Where = {};
  /// The event lies on the edge from the block of `At` to this one.
  const llvm::BasicBlock *Edge = nullptr;
  /// It takes place only if the Call event of this instruction still holds.
  const llvm::Instruction *After = nullptr;
  const Exposure *Exposes = nullptr;
  Bytes Reach = {};
  /// A Touch that cannot make a string longer.
  bool WritesZeroes = false;
  /// A Write that sums up a loop.
  bool IsSum = false;
  /// A Read's pointer comes from this phi, which may choose another object.
  const llvm::PHINode *Via = nullptr;
  /// For a Return.
  std::optional<llvm::ConstantRange> Result = std::nullopt;
};

/// All that a function does to one object, or to what a parameter points to.
struct Accesses {
  llvm::Value *Root = nullptr;
  bool IsParameter = false;
  const llvm::SCEV *Size = nullptr;
  /// By block, then in their order.
  std::vector<Event> Events;
  bool Escapes = false, IsReturned = false, IsOverBudget = false;
};

struct Summary {
  std::vector<Exposure> Exposures;
  std::vector<Outcome> Outcomes;
  bool Escapes = false, IsReturned = false, MayWrite = false;
  /// What it may write at places that are not constant.
  Bytes Touched;
};

/// Bytes that an instruction brings into an object, to follow in place of the
/// object's own.
struct Arrival {
  const llvm::Instruction *At;
  Bytes Place;
};

Summary flow(View &, const Accesses &, const Arrival * = nullptr);

/// The functions that a call may reach. Empty if that set is open.
llvm::SmallVector<llvm::Function *, 2> targetsOf(llvm::CallBase &Call);

/// Works on demand, and remembers. The module must not change meanwhile.
class Analysis {
public:
  Analysis(llvm::Module &M, const Models &Library, Policy Rule, bool IsSource,
           bool Optimises);

  bool hasBudgetFor(const llvm::Function &F);

  View &view(llvm::Function &F);
  /// For an allocation, or the slot of a result. Null for one that is being
  /// worked on, or too deep.
  const Accesses *accesses(View &, llvm::Value &Root);
  /// Null unless the body can be relied on.
  const Summary *summary(llvm::Function &F, unsigned Parameter);
  /// What becomes of the bytes that `Copy` brings to `To`, by their offset in
  /// the copy.
  std::vector<Exposure> followCopy(View &, llvm::Instruction &Copy,
                                   llvm::Value *To, const llvm::SCEV *Length);
  /// How a loaded value leaves the program, if it may.
  const Exposure *followValue(View &, llvm::Instruction &Load);

  bool isAllocation(const llvm::Value &Root) const;
  const Exposure *keep(Exposure E) { return &Kept.emplace_back(std::move(E)); }

  const Models &Library;
  const Policy Rule;
  /// No optimisation has moved a fill, so each begins a life.
  const bool IsSource;

private:
  struct Fate {
    const Exposure *Leak = nullptr;
    bool IsReturned = false;
  };
  Fate fateOf(View &, llvm::Value &V, bool IsParameter);
  Fate fateAtCall(llvm::CallBase &Call, llvm::Use &U);
  bool hasReliableBody(const llvm::Function &F);
  bool isTooDeep() const;

  const bool Optimises;
  llvm::DenseMap<const llvm::Function *, bool> Admitted;
  unsigned Spent = 0;
  llvm::TargetLibraryInfoImpl Builtins;
  llvm::TargetLibraryInfo BuiltinsInfo;
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<View>> Views;
  std::map<const llvm::Value *, std::optional<Accesses>> Objects;
  std::map<const llvm::Argument *, std::optional<Summary>> Summaries;
  std::map<const llvm::Argument *, std::optional<Fate>> Fates;
  std::deque<Exposure> Kept;
  unsigned Depth = 0;
};

} // namespace hauberk::zero

#endif
