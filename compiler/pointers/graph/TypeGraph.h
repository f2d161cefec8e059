// One source file's part of the type graph (docs/formats.md), on its way from
// the front end to the passes. They leave out what concerns the symbols that
// optimisation has removed.

#ifndef HAUBERK_POINTERS_GRAPH_TYPEGRAPH_H
#define HAUBERK_POINTERS_GRAPH_TYPEGRAPH_H

#include "abi/type_graph.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Module.h"

#include <map>
#include <set>
#include <string>

namespace hauberk::pointers {

uint32_t hashOfName(llvm::StringRef Name);

struct TypeGraph {
  /// A row of one source and one target. Source 0 is none.
  struct Edge {
    uint32_t From;
    row_kind Kind;
    uint32_t To;

    bool operator<(const Edge &Other) const {
      return std::tie(From, Kind, To) <
             std::tie(Other.From, Other.Kind, Other.To);
    }
  };
  std::set<Edge> Edges;
  /// The nodes whose edges count whichever symbols remain.
  std::set<uint32_t> Roots;
  /// With the header that declares each, or 0.
  std::map<uint32_t, uint32_t> Headers;
  /// The nodes that checks depend on.
  std::map<uint32_t, std::string> Names;

  /// The constant that holds the encoded graph.
  static constexpr llvm::StringLiteral Carrier = "hauberk.graph";
  std::string encode() const;
  static TypeGraph decode(llvm::StringRef Text);
};

// Emit.cpp

/// Whether the module's graph says anything about types.
bool hasTypesInGraph(const llvm::Module &M);

/// For the nodes that checks depend on.
llvm::DenseMap<uint64_t, llvm::StringRef> namesOfNodes(const llvm::Module &M);

} // namespace hauberk::pointers

#endif
