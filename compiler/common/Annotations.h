// How the front end tells the IR passes that a function is exempt: an
// annotation of one of these prefixes and a set of protections, in decimal.

#ifndef HAUBERK_COMMON_ANNOTATIONS_H
#define HAUBERK_COMMON_ANNOTATIONS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace hauberk {

inline constexpr llvm::StringLiteral ExemptByAttributeAnnotation =
    "hauberk.exempt.attribute:";
inline constexpr llvm::StringLiteral ExemptByListAnnotation =
    "hauberk.exempt.ignorelist:";
inline constexpr llvm::StringLiteral ProtectByListAnnotation =
    "hauberk.protect.ignorelist:";

/// Removes the annotations of globals that `Take` accepts. They would count as
/// taking each one's address.
void takeAnnotations(
    llvm::Module &M,
    llvm::function_ref<bool(const llvm::Value *, llvm::StringRef)> Take);

void dropUnusedAnnotationTexts(llvm::Module &M);

} // namespace hauberk

#endif
