// Writes each function's record of protections (docs/formats.md).

#ifndef HAUBERK_COMMON_RECORD_H
#define HAUBERK_COMMON_RECORD_H

#include <cstdint>
#include <memory>

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk {

enum class ReturnsMethod : uint8_t {
  Off,
  NoReturn,
  NoWrite,
  Register,
  Lazy,
  Mac,
  ExemptAttribute,
  ExemptIgnoreList,
  ExemptNaked,
  ExemptSpecial,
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
