// What `cookies` has put in the place of a function's ordinary canary.

#ifndef HAUBERK_COMMON_CANARY_H
#define HAUBERK_COMMON_CANARY_H

#include "abi/names.h"
#include "common/Protection.h"

namespace hauberk {

/// The attribute of a function that gets a cookie.
inline constexpr llvm::StringLiteral HasCookie = "hauberk-cookie";
/// That of one which needs neither a cookie nor a canary: whatever
/// -fstack-protector-strong would guard in it stays in bounds.
inline constexpr llvm::StringLiteral StaysInBounds = "hauberk-in-bounds";

/// Reports a corrupt cookie. It neither returns nor unwinds.
inline constexpr llvm::StringLiteral FailCookie = FAIL_COOKIE_SYMBOL;

} // namespace hauberk

#endif
