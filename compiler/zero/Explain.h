// What `-Rpass=hauberk-zero` and `hauberk lint` say about a zeroed allocation.

#ifndef HAUBERK_ZERO_EXPLAIN_H
#define HAUBERK_ZERO_EXPLAIN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

namespace llvm {
class CallInst;
class Instruction;
class LLVMContext;
class Module;
} // namespace llvm

namespace hauberk::zero {

inline constexpr const char *RemarkName = "hauberk-zero";

/// The front end annotates a variable with this, a Declaration and a subject.
inline constexpr llvm::StringLiteral AnnotationPrefix = "hauberk.zero.";
enum class Declaration : char { Skipped = 's', Birth = 'b', OnlyNamed = 'n' };

/// A *subject* is text: a line that names an allocation, then the size of its
/// type, then a line "FROM TO NAME" for each field. The front end leaves those
/// of calls here, by "LINE:COLUMN:FILE".
llvm::StringMap<std::string> &subjectsOfCalls();

bool wantsExplanations(llvm::LLVMContext &Context);
void setSubject(llvm::CallInst &Site, llvm::StringRef Subject);

struct Exposure;
struct Accesses;

struct Explanation {
  std::string Text;
  bool IsLikelyLeak = false;

  /// It travels with the site until the fill is lowered.
  void attachTo(llvm::CallInst &Site) const;
  static bool isOn(const llvm::CallInst &Site);
};

Explanation explain(const llvm::CallInst &Site, const Accesses &Object,
                    llvm::ArrayRef<Exposure> Exposures);

/// For a fill that stays, or another use of the site's byte.
void report(llvm::CallInst &Site, llvm::Instruction &Fill, bool AwaitsLink);
void reportScalar(llvm::StringRef Subject, llvm::Instruction &Store,
                  llvm::Instruction &Read);
void reportLoop(llvm::CallInst &Site, uint64_t Size);
/// For `-Rpass-analysis=hauberk-zero`: how much of the module is zeroed.
void reportTotals(llvm::Module &M);

} // namespace hauberk::zero

#endif
