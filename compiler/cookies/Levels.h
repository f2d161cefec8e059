// Which locals call for a cookie.

#ifndef HAUBERK_COOKIES_LEVELS_H
#define HAUBERK_COOKIES_LEVELS_H

#include "llvm/IR/Instructions.h"

namespace hauberk::cookies {

enum class Level : uint8_t { Off, Buffers, Strict };

Level levelOf(const llvm::Function &F);

/// Whether this level guards the local, unless it stays in bounds.
bool guards(Level L, const llvm::AllocaInst &Local);

} // namespace hauberk::cookies

#endif
