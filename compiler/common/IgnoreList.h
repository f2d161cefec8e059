// The user's ignore lists (docs/exemptions.md).

#ifndef HAUBERK_COMMON_IGNORELIST_H
#define HAUBERK_COMMON_IGNORELIST_H

#include "common/Protection.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SpecialCaseList.h"

namespace hauberk {

class IgnoreList {
public:
  static llvm::Expected<IgnoreList> load(llvm::ArrayRef<std::string> Paths);

  bool empty() const { return Files.empty(); }

  /// What the entries of one kind say. It overrides those of a wider kind.
  struct Verdict {
    Protections Exempt = 0, Protect = 0;

    Protections over(Protections WiderExemptions) const {
      return (WiderExemptions & ~Protect) | Exempt;
    }
  };

  /// For something known by any of `Names`.
  Verdict find(llvm::StringRef Kind,
               llvm::ArrayRef<llvm::StringRef> Names) const;

private:
  std::vector<std::unique_ptr<llvm::SpecialCaseList>> Files;
};

// IgnorePatterns.cpp

/// `{a,b}c` gives `ac` and `bc`. The glob must be well-formed.
std::vector<std::string> expandBraces(llvm::StringRef Glob);

/// The error has the cause and the remedy. `Kind` is the word before the colon.
llvm::Error checkPattern(llvm::StringRef Kind, llvm::StringRef Glob);

} // namespace hauberk

#endif
