// What the front end leaves in a module for the IR passes.

#ifndef HAUBERK_COMMON_ANNOTATIONS_H
#define HAUBERK_COMMON_ANNOTATIONS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace hauberk {

/// An exemption is an annotation: one of these, and a set of protections in
/// decimal.
inline constexpr llvm::StringLiteral ExemptByAttributeAnnotation =
    "hauberk.exempt.attribute:";
inline constexpr llvm::StringLiteral ExemptByListAnnotation =
    "hauberk.exempt.ignorelist:";
inline constexpr llvm::StringLiteral ProtectByListAnnotation =
    "hauberk.protect.ignorelist:";

/// Of a record that arrives as a pointer to the caller's copy. Its size and its
/// alignment follow.
inline constexpr llvm::StringLiteral ByValueAnnotation = "hauberk.by-value:";

/// The name of a carrier, and then of metadata, in a module whose source our
/// front end has seen.
inline constexpr llvm::StringLiteral FromSource = "hauberk.from-source";

/// Starts a line of a module's assembly that has the level of FORTIFY.
inline constexpr llvm::StringLiteral FortifyComment = "# hauberk-fortify ";

/// Removes a variable from createCarrier(), and gives its text.
std::optional<llvm::StringRef> takeCarrier(llvm::Module &M,
                                           llvm::StringRef Name);

/// Removes the annotations of globals that `Take` accepts. They would count as
/// taking each one's address.
void takeAnnotations(
    llvm::Module &M,
    llvm::function_ref<bool(const llvm::Value *, llvm::StringRef)> Take);

void dropUnusedAnnotationTexts(llvm::Module &M);

} // namespace hauberk

#endif
