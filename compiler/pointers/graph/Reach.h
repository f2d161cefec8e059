// The edges that declarations give: from a symbol to the types that whoever
// shares it can reach, and from those to further types.

#ifndef HAUBERK_POINTERS_GRAPH_REACH_H
#define HAUBERK_POINTERS_GRAPH_REACH_H

#include "pointers/frontend/Layouts.h"
#include "pointers/graph/Draft.h"

namespace hauberk::pointers {

class Reach {
public:
  /// Adds the symbols that the file defines with no body or initialiser.
  Reach(clang::ASTContext &Context, Layouts &Layout, Draft &Graph);

  void addSymbol(const clang::ValueDecl &Symbol);
  void addParameter(const clang::FunctionDecl &Function, clang::QualType T);
  /// Adds the edges from a record, or from a type of function.
  Vertex describe(Subject S);
  /// For a record that checks depend on: also the edges from its bases.
  void addChecked(const clang::RecordDecl &Record);
  /// Describes all that those have led to.
  void finish();

private:
  void addDeclarations(const clang::DeclContext &Scope,
                       std::vector<const clang::ValueDecl *> &Bodiless);
  bool isPublicFor(const clang::RecordDecl &Record,
                   const clang::Decl *Viewer) const;
  void follow(const Vertex &From, clang::QualType T, const clang::Decl *Viewer,
              bool IsSlot);
  void follow(const Vertex &From, llvm::ArrayRef<clang::TemplateArgument> List,
              const clang::Decl *Viewer);
  void addPart(const Vertex &Whole, clang::QualType T,
               const clang::Decl &Viewer);
  void addMembers(const Vertex &Whole, const clang::RecordDecl &Record);
  void addBases(const clang::RecordDecl &Record);
  void addTables(const clang::CXXRecordDecl &Class);

  clang::ASTContext &Context;
  Layouts &Layout;
  Draft &Graph;
  /// Where the file first declares each external symbol, in order.
  std::vector<clang::SourceLocation> Declarations;
  /// For each record, the first C function that the file declares to take it.
  llvm::DenseMap<Subject, const clang::FunctionDecl *> FirstUsers;
  llvm::DenseSet<Subject> Seen;
  llvm::DenseSet<const clang::RecordDecl *> HasBases;
  /// The templates whose arguments have been followed from each vertex.
  llvm::DenseSet<std::pair<Subject, const clang::RecordDecl *>> Followed;
  std::vector<const clang::RecordDecl *> Waiting;
};

} // namespace hauberk::pointers

#endif
