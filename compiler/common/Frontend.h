// How a part of the plugin joins clang's front end, and hands a text on to the
// IR passes.

#ifndef HAUBERK_COMMON_FRONTEND_H
#define HAUBERK_COMMON_FRONTEND_H

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Expr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace hauberk {

using Consumer = std::unique_ptr<clang::ASTConsumer>;

template <Consumer (*Create)(clang::CompilerInstance &), bool IsAfterClang>
struct ConsumerAction : clang::PluginASTAction {
  Consumer CreateASTConsumer(clang::CompilerInstance &CI,
                             llvm::StringRef) override {
    Consumer Made = Create(CI);
    return Made ? std::move(Made) : std::make_unique<clang::ASTConsumer>();
  }
  bool ParseArgs(const clang::CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override {
    return IsAfterClang ? AddAfterMainAction : AddBeforeMainAction;
  }
};

/// Registers a consumer of the syntax tree, which sees each declaration before
/// clang does, or after. `Create` gives null if there is nothing to do.
template <auto Create, bool IsAfterClang = false>
using FrontendStep =
    clang::FrontendPluginRegistry::Add<ConsumerAction<Create, IsAfterClang>>;

/// Visits each declaration before clang does. Instantiations of templates come
/// this way too, and so does what is implicit, such as a lambda's operator.
struct DeclarationVisitor : clang::ASTConsumer,
                            clang::DynamicRecursiveASTVisitor {
  DeclarationVisitor() { ShouldVisitImplicitCode = true; }

  bool HandleTopLevelDecl(clang::DeclGroupRef Group) override {
    for (clang::Decl *D : Group)
      TraverseDecl(D);
    return true;
  }
};

bool generatesCode(const clang::CompilerInstance &CI);

clang::StringLiteral *createString(clang::ASTContext &Context,
                                   llvm::StringRef Text,
                                   clang::SourceLocation Where = {});

/// A variable with this symbol and this text. Give it to the AST's consumer,
/// and it stays in the module until takeCarrier() takes it out.
clang::VarDecl *createCarrier(clang::ASTContext &Context, llvm::StringRef Name,
                              llvm::StringRef Text);

} // namespace hauberk

#endif
