// The order of a frame that has a cookie.

#ifndef HAUBERK_COOKIES_LAYOUT_H
#define HAUBERK_COOKIES_LAYOUT_H

#include "cookies/Bounds.h"

namespace hauberk::cookies {

/// Marks the function's locals that may overflow, and has them put above those
/// that cannot. It turns on the strong stack protector, whose order it takes.
void planLayout(llvm::Function &F, const LocalSet &Exposed);

/// Whether the local was so marked.
bool isExposed(const llvm::AllocaInst *Local);

} // namespace hauberk::cookies

#endif
