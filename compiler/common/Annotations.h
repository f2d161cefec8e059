// How the front end tells the IR passes that a function is exempt: an
// annotation of one of these prefixes and a set of protections, in decimal.

#ifndef HAUBERK_COMMON_ANNOTATIONS_H
#define HAUBERK_COMMON_ANNOTATIONS_H

#include "llvm/ADT/StringRef.h"

namespace hauberk {

inline constexpr llvm::StringLiteral ExemptByAttributeAnnotation =
    "hauberk.exempt.attribute:";
inline constexpr llvm::StringLiteral ExemptByListAnnotation =
    "hauberk.exempt.ignorelist:";
inline constexpr llvm::StringLiteral ProtectByListAnnotation =
    "hauberk.protect.ignorelist:";

} // namespace hauberk

#endif
