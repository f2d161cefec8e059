// Writes each function's record of protections (docs/formats.md).

#ifndef HAUBERK_COMMON_RECORD_H
#define HAUBERK_COMMON_RECORD_H

#include "abi/records.h"

#include <cstdint>
#include <memory>

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk {

enum class ReturnsMethod : uint8_t {
  Off = METHOD_OFF,
  NoReturn = METHOD_NO_RETURN,
  NoWrite = METHOD_NO_WRITE,
  Register = METHOD_REGISTER,
  Lazy = METHOD_LAZY,
  Mac = METHOD_MAC,
  ExemptAttribute = METHOD_EXEMPT_ATTRIBUTE,
  ExemptIgnoreList = METHOD_EXEMPT_IGNORELIST,
  ExemptNaked = METHOD_EXEMPT_NAKED,
  ExemptSpecial = METHOD_EXEMPT_SPECIAL,
};

/// What became of the current function. One function goes through all machine
/// passes before the next one starts.
struct ReturnsOutcome {
  ReturnsMethod Method = ReturnsMethod::Off;
  bool CoversFramePointer = false;
};

llvm::Pass *createRecordPass(std::shared_ptr<const ReturnsOutcome> Outcome);

} // namespace hauberk

#endif
