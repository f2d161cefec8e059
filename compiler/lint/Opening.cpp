#include "lint/Opening.h"

using namespace clang;
using namespace hauberk::pointers;

llvm::json::Value hauberk::lint::describeOpening(Survey &Survey) {
  llvm::json::Array Open(
      ArrayRef<uint32_t>{NODE_UNTYPED, NODE_SENT, NODE_SHARED_MEMORY}),
      Spreads;
  const auto *Text = cast<StringLiteral>(Survey.finish()->getInit());
  for (const TypeGraph::Edge &E : TypeGraph::decode(Text->getString()).Edges)
    if (E.Kind == ROW_MOVES || E.Kind == ROW_EXTENDED_BY)
      Spreads.push_back(llvm::json::Array{E.From, E.To});
  return llvm::json::Object{{"open", std::move(Open)},
                            {"spreads", std::move(Spreads)}};
}
