// Gives each protected function a personality routine that checks its frame.

#ifndef HAUBERK_RETURNS_PERSONALITY_H
#define HAUBERK_RETURNS_PERSONALITY_H

#include <memory>

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk {

struct Plan;

/// `Current` is that of the function which is being printed.
llvm::Pass *createPersonalityPass(std::shared_ptr<const Plan> Current);

} // namespace hauberk

#endif
