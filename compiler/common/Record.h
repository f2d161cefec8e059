// What `cookies` and `pointers` leave on a function, for its record and for the
// passes that follow.

#ifndef HAUBERK_COMMON_RECORD_H
#define HAUBERK_COMMON_RECORD_H

#include "abi/names.h"

#include "llvm/IR/Function.h"

namespace hauberk {

/// The attribute of a function that gets a cookie.
inline constexpr llvm::StringLiteral HasCookie = "hauberk-cookie";
/// That of one which needs neither a cookie nor a canary: whatever
/// -fstack-protector-strong would guard in it stays in bounds.
inline constexpr llvm::StringLiteral StaysInBounds = "hauberk-in-bounds";

/// Reports a corrupt cookie. It neither returns nor unwinds.
inline constexpr llvm::StringLiteral FailCookie = FAIL_COOKIE_SYMBOL;

/// So many of the function's checks depend on this node of the type graph.
void recordChecks(llvm::Function &F, uint32_t Node, llvm::StringRef Name,
                  unsigned Count);

} // namespace hauberk

#endif
