// Models from the attribute alloc_size.

#ifndef HAUBERK_LIBRARY_ALLOCSIZE_H
#define HAUBERK_LIBRARY_ALLOCSIZE_H

#include <optional>
#include <string>

namespace clang {
class FunctionDecl;
} // namespace clang

namespace hauberk::library {

/// The text of a model, as in Model::Text, if the function has the attribute
/// and leaves its block unwritten.
std::optional<std::string> modelFromAllocSize(const clang::FunctionDecl &F);

} // namespace hauberk::library

#endif
