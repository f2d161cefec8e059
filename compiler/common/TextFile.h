// Files that users type, as their editors save them.

#ifndef HAUBERK_COMMON_TEXTFILE_H
#define HAUBERK_COMMON_TEXTFILE_H

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace hauberk {

/// As UTF-8, without a byte-order mark.
inline llvm::Expected<std::string> readTextFile(const std::string &Path) {
  auto File = llvm::MemoryBuffer::getFile(Path);
  if (!File)
    return llvm::createFileError(Path, File.getError());
  llvm::StringRef Bytes = (*File)->getBuffer();
  llvm::ArrayRef<char> Raw(Bytes.begin(), Bytes.end());
  std::string Text;
  if (llvm::hasUTF16ByteOrderMark(Raw) &&
      llvm::convertUTF16ToUTF8String(Raw, Text))
    return Text;
  Bytes.consume_front("\xef\xbb\xbf");
  return Bytes.str();
}

inline llvm::Error requireText(llvm::StringRef Line) {
  if (llvm::all_of(Line, [](char C) { return C == '\t' || uint8_t(C) >= ' '; }))
    return llvm::Error::success();
  return llvm::createStringError(
      "not text; save the file as UTF-8, with LF or CRLF line ends");
}

/// JSON takes only UTF-8, but a name or a line may be any bytes.
inline std::string jsonText(llvm::StringRef Bytes) {
  return llvm::json::isUTF8(Bytes) ? Bytes.str() : llvm::json::fixUTF8(Bytes);
}

} // namespace hauberk

#endif
