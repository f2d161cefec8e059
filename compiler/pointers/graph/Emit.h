// The type graph in the IR, once the front end's has become a section.

#ifndef HAUBERK_POINTERS_GRAPH_EMIT_H
#define HAUBERK_POINTERS_GRAPH_EMIT_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Module.h"

namespace hauberk::pointers {

/// Whether the module's graph says anything about types.
bool hasTypesInGraph(const llvm::Module &M);

/// For the nodes that checks depend on.
llvm::DenseMap<uint64_t, llvm::StringRef> namesOfNodes(const llvm::Module &M);

} // namespace hauberk::pointers

#endif
