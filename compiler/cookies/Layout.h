// The order of a frame that has a cookie.

#ifndef HAUBERK_COOKIES_LAYOUT_H
#define HAUBERK_COOKIES_LAYOUT_H

#include "llvm/IR/Instructions.h"

namespace hauberk::cookies {

/// Has this local, which may overflow, put above those that cannot.
void markExposed(llvm::AllocaInst &Local);
bool isExposed(const llvm::AllocaInst *Local);

} // namespace hauberk::cookies

#endif
