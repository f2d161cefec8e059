// The type graph while the front end collects it. Most types lead to no code
// pointer, so names are only mangled at the end, for those that do.

#ifndef HAUBERK_POINTERS_GRAPH_DRAFT_H
#define HAUBERK_POINTERS_GRAPH_DRAFT_H

#include "pointers/frontend/Nodes.h"
#include "pointers/graph/TypeGraph.h"

namespace hauberk::pointers {

/// A node that has no number yet.
struct Vertex {
  Vertex(Subject What, uint32_t Detail = 0) : What(What), Detail(Detail) {}
  static Vertex numbered(uint32_t Node) { return {nullptr, Node}; }

  /// Null for a node whose number is known.
  Subject What;
  /// That number. Else, if it is not 0, it stands for the memory behind one of
  /// a symbol's untyped pointers.
  uint32_t Detail;

  using Key = std::pair<void *, uint64_t>;
  Key key() const { return {What.getOpaqueValue(), Detail}; }
  bool is(const Vertex &Other) const { return key() == Other.key(); }
};

/// Whether the record itself, and not a named part, has code pointers.
bool hasOwnSlots(const clang::RecordDecl &Record);

/// Whether it is `void **`.
bool isUntypedSlots(clang::QualType T);
/// Whether it is a type of function with a `void **` parameter.
bool takesUntypedSlots(const clang::Type &T);

class Draft {
public:
  Draft(const clang::ASTContext &Context, Nodes &Node)
      : IsCxx(Context.getLangOpts().CPlusPlus), Node(Node) {}

  void add(const Vertex &From, row_kind Kind, const Vertex &To);
  void add(row_kind Kind, const Vertex &Target);
  /// From each source to each target. Many go by way of a hub, with `Onward` as
  /// the kind from there.
  void addAll(llvm::ArrayRef<Vertex> Sources, row_kind Kind, row_kind Onward,
              llvm::ArrayRef<Vertex> Targets);
  /// Its edges count whichever symbols optimisation leaves.
  void keep(const Vertex &V) { Roots.insert(indexOf(V)); }
  /// The file defines this symbol for others.
  void define(const clang::ValueDecl &Symbol) { Defined.push_back(&Symbol); }

  TypeGraph finish();

private:
  struct Edge {
    unsigned From, To;
    row_kind Kind;
  };
  unsigned indexOf(const Vertex &V);
  llvm::SmallVector<uint32_t, 1> numbersOf(const Vertex &V);
  bool isGoal(const Vertex &V) const;
  std::vector<bool> findUseful() const;
  llvm::ArrayRef<uint32_t> numbersOf(unsigned Index, TypeGraph &Graph);

  const bool IsCxx;
  Nodes &Node;
  std::vector<Vertex> Vertices;
  llvm::DenseMap<Vertex::Key, unsigned> Indexes;
  std::vector<Edge> Edges;
  llvm::SetVector<unsigned> Roots;
  std::vector<const clang::ValueDecl *> Defined;
  std::vector<llvm::SmallVector<uint32_t, 1>> Numbers;
};

} // namespace hauberk::pointers

#endif
