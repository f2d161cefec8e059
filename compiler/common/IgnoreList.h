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

  /// The protections that entries of this kind take away from something known
  /// by any of `Names`.
  Protections exempted(llvm::StringRef Kind,
                       llvm::ArrayRef<llvm::StringRef> Names) const;

private:
  std::vector<std::unique_ptr<llvm::SpecialCaseList>> Files;
};

} // namespace hauberk

#endif
