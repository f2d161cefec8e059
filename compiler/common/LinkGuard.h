// Bitcode holds only the request for protection. If it were turned into machine
// code without this plugin, the result would be silently unprotected. So it
// refers to a symbol that nothing defines, and only our code generation takes
// that reference out. Machine code in turn refers to a symbol that only the
// runtime of its own version defines.

#ifndef HAUBERK_COMMON_LINKGUARD_H
#define HAUBERK_COMMON_LINKGUARD_H

namespace llvm {
class Module;
} // namespace llvm

namespace hauberk {

void addLinkGuard(llvm::Module &M);

} // namespace hauberk

#endif
