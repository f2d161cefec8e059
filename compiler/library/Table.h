// Models by name: those that Hauberk ships, and those of the user's files.

#ifndef HAUBERK_LIBRARY_TABLE_H
#define HAUBERK_LIBRARY_TABLE_H

#include "library/Model.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include "llvm/TargetParser/Triple.h"
#include <vector>

namespace hauberk::library {

class Table {
public:
  /// Reads the text of a models file.
  llvm::Error add(llvm::StringRef Path, llvm::StringRef Text, bool IsUsers);

  /// The lines for a name, the latest first.
  llvm::ArrayRef<Model> operator[](llvm::StringRef Name) const;
  auto names() const { return Lines.keys(); }
  bool empty() const { return Lines.empty(); }

private:
  llvm::StringMap<llvm::SmallVector<Model, 1>> Lines;
  unsigned Count = 0;
};

/// libc.models and libraries.models.
const Table &shipped();
/// The lines that replace some of those on this processor.
const Table &shippedOnlyFor(const llvm::Triple &Target);

/// The files on the command line, which are read once: one may be a pipe.
struct UserFiles {
  Table Lines;
  std::vector<std::string> Texts;
  /// What is wrong with them, or nothing.
  std::string Problem;
};
const UserFiles &userFiles();

struct Line {
  /// Symbols, or C++ names.
  llvm::SmallVector<std::string> Names;
  Model Says;
};

/// Parses one line of a models file. `Text` has no comment.
llvm::Expected<Line> parseLine(llvm::StringRef Text);

} // namespace hauberk::library

#endif
