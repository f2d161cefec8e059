#include "pointers/graph/TypeGraph.h"

#include "abi/pointers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace hauberk::pointers;

uint32_t hauberk::pointers::hashOfName(StringRef Name) {
  uint32_t Hash = NAME_HASH_BASIS;
  for (char C : Name)
    Hash = (Hash ^ uint8_t(C)) * NAME_HASH_PRIME;
  return Hash;
}

/// A line for each element: a letter for its container, and then its fields.
std::string TypeGraph::encode() const {
  std::string Text;
  raw_string_ostream Out(Text);
  for (const Edge &E : Edges)
    Out << 'e' << E.From << ' ' << E.Kind << ' ' << E.To << '\n';
  for (uint32_t Root : Roots)
    Out << 'r' << Root << '\n';
  for (auto [Node, Header] : Headers)
    Out << 'h' << Node << ' ' << Header << '\n';
  for (const auto &[Node, Name] : Names)
    Out << 'n' << Node << ' ' << Name << '\n';
  return Text;
}

TypeGraph TypeGraph::decode(StringRef Text) {
  TypeGraph Graph;
  for (StringRef Line : split(Text, '\n')) {
    StringRef Rest = Line.substr(1);
    auto Next = [&] {
      uint32_t Number = 0;
      Rest.consumeInteger(10, Number);
      Rest.consume_front(" ");
      return Number;
    };
    uint32_t Node = Next();
    if (Line.starts_with('e'))
      Graph.Edges.insert({Node, static_cast<row_kind>(Next()), Next()});
    else if (Line.starts_with('r'))
      Graph.Roots.insert(Node);
    else if (Line.starts_with('h'))
      Graph.Headers[Node] = Next();
    else if (Line.starts_with('n'))
      Graph.Names[Node] = Rest;
  }
  return Graph;
}
