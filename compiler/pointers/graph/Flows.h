// Follows untyped pointers through the variables, parameters, results and
// fields of one file, to connect the types that are cast to or from them with
// what happens to their memory. It does not tell one call or object from
// another.

#ifndef HAUBERK_POINTERS_GRAPH_FLOWS_H
#define HAUBERK_POINTERS_GRAPH_FLOWS_H

#include "pointers/graph/Draft.h"

namespace hauberk::pointers {

/// One end of a flow.
struct Point {
  Vertex At;
  /// It is this file's own business, and gets no node.
  bool IsInternal = false;
  bool IsField = false;
};

/// What holds an untyped pointer. `Parameter` counts from 1, for a function.
struct Holder {
  const clang::Decl *Declaration;
  unsigned Parameter = 0;

  /// Open if its memory comes from somewhere that makes no tags.
  Point origin() const;
  /// Open if its memory goes to such a place.
  Point fate() const;
};

/// Where memory without tags comes from, or goes to.
struct Source {
  Point From;
  row_kind Kind = ROW_MOVES;
  /// It is mostly text, which a program keeps in the same containers as
  /// objects. So it is not followed into fields.
  bool IsBytes = false;
};

class Flows {
public:
  void add(const Source &Start, const Point &To);
  /// Adds an edge for each way between two points that have nodes.
  void addTo(Draft &Graph) const;

private:
  struct Step {
    Source Start;
    Point To;
  };
  using StepsByPoint =
      llvm::DenseMap<Vertex::Key, llvm::SmallVector<const Step *, 2>>;
  static llvm::SmallVector<Vertex, 1> targetsOf(const Step &First,
                                                const StepsByPoint &OutOf);

  std::vector<Step> Steps;
};

} // namespace hauberk::pointers

#endif
