#include "lint/Opening.h"

#include "clang/AST/DeclTemplate.h"

using namespace clang;
using namespace hauberk::pointers;

/// Its library fills it in, unless it is a template that this build makes.
static bool belongsToSystem(Subject S, const Places &Where) {
  const auto *Record = dyn_cast<const RecordDecl *>(S);
  return Record && Where.isInSystemHeader(*Record) &&
         !Record->isInStdNamespace() &&
         !isa<ClassTemplateSpecializationDecl>(Record);
}

llvm::json::Value hauberk::lint::describeOpening(Survey &Survey,
                                                 Layouts &Layout) {
  llvm::json::Array Open(
      ArrayRef<uint32_t>{NODE_UNTYPED, NODE_SENT, NODE_SHARED_MEMORY}),
      Spreads;
  for (Subject S : Layout.Node.checked())
    if (belongsToSystem(S, Layout.Where))
      Open.push_back(Layout.Node.of(S).front());
  const auto *Text = cast<StringLiteral>(Survey.finish()->getInit());
  for (const TypeGraph::Edge &E : TypeGraph::decode(Text->getString()).Edges)
    if (E.Kind == ROW_MOVES || E.Kind == ROW_EXTENDED_BY)
      Spreads.push_back(llvm::json::Array{E.From, E.To});
  return llvm::json::Object{{"open", std::move(Open)},
                            {"spreads", std::move(Spreads)}};
}
