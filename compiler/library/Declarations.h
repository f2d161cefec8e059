// Finds the model of a function that the source declares.

#ifndef HAUBERK_LIBRARY_DECLARATIONS_H
#define HAUBERK_LIBRARY_DECLARATIONS_H

#include "library/Model.h"

namespace clang {
class FunctionDecl;
class QualType;
} // namespace clang

namespace hauberk::library {

struct Match {
  const Model *Known = nullptr;
  /// The line has the function's symbol, and so lists a method's `this` too.
  bool BySymbol = false;
};

/// The user's latest line for it, or else a shipped one.
Match modelOf(const clang::FunctionDecl &F);

/// Whether FORTIFY has put it in place of the library's function of that name.
/// For clang, glibc 2.40 does so with static overloads that are told a size.
bool isFortifiedOverload(const clang::FunctionDecl &F);

/// Its name in the IR.
std::string symbolOf(const clang::FunctionDecl &F);

Shape::Kind kindOf(clang::QualType T);

/// The text of a model, as in Model::Text, if the function has the attribute
/// alloc_size and leaves its block unwritten.
std::optional<std::string> modelFromAllocSize(const clang::FunctionDecl &F);

} // namespace hauberk::library

#endif
