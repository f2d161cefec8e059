// Puts a trap after each call of another file's function that is said never to
// return. Nothing in the finished file bears that out, and the code that
// happens to follow would find the return address in the wrong state.

#ifndef HAUBERK_COMMON_DEADENDS_H
#define HAUBERK_COMMON_DEADENDS_H

namespace llvm {
class Pass;
} // namespace llvm

namespace hauberk {

/// Runs after the passes that merge and place blocks, and so changes neither.
llvm::Pass *createDeadEndsPass();

} // namespace hauberk

#endif
