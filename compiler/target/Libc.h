// What the protections know of the C library beyond its interface.

#ifndef HAUBERK_TARGET_LIBC_H
#define HAUBERK_TARGET_LIBC_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/TargetParser/Triple.h"

namespace hauberk {

struct Libc {
  static const Libc &of(const llvm::Triple &Target);

  using Names = llvm::ArrayRef<llvm::StringLiteral>;
  /// The functions that its headers call to end the process.
  Names Aborts;
  /// What FORTIFY calls in the place of any longjmp. But for its check, that is
  /// siglongjmp. Empty if there is none.
  llvm::StringLiteral CheckedLongjmp;
  /// The macro with the level of FORTIFY that the headers have settled on.
  llvm::StringLiteral FortifyLevel;
  /// The words that FORTIFY leaves in preprocessed source, from these levels.
  Names WordsOfLevel1, WordsOfLevel2;
  /// The linker's symbols for the tables of constructors and destructors, if
  /// the runtime for this libc signs their entries.
  Names SignedTables = {};

  bool hasFortify() const { return !WordsOfLevel1.empty(); }

  bool isLongjmp(llvm::StringRef Symbol) const {
    return (!Symbol.empty() && Symbol == CheckedLongjmp) ||
           Symbol == "longjmp" || Symbol == "_longjmp" ||
           Symbol == "siglongjmp";
  }
};

} // namespace hauberk

#endif
