// What counts as a buffer, by the rules of Visual C++'s /GS.

#ifndef HAUBERK_COOKIES_BUFFERS_H
#define HAUBERK_COOKIES_BUFFERS_H

#include "llvm/IR/Instructions.h"

namespace hauberk::cookies {

bool isBuffer(const llvm::AllocaInst &Local);

bool holdsPointer(const llvm::Type *T);

} // namespace hauberk::cookies

#endif
