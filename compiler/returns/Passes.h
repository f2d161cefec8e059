// The machine passes of `returns`.

#ifndef HAUBERK_RETURNS_PASSES_H
#define HAUBERK_RETURNS_PASSES_H

#include "common/Record.h"

namespace llvm {
class TargetPassConfig;
namespace legacy {
class PassManagerBase;
} // namespace legacy
} // namespace llvm

namespace hauberk {

/// They leave what they did to each function in `Outcome`.
void addReturnsPasses(llvm::legacy::PassManagerBase &PM,
                      llvm::TargetPassConfig &Config,
                      std::shared_ptr<ReturnsOutcome> Outcome);

} // namespace hauberk

#endif
