#include "common/Frontend.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"

using namespace clang;

bool hauberk::generatesCode(const CompilerInstance &CI) {
  using namespace frontend;
  return CI.hasASTContext() &&
         llvm::is_contained({EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly,
                             EmitCodeGenOnly, EmitObj},
                            CI.getFrontendOpts().ProgramAction);
}

StringLiteral *hauberk::createString(ASTContext &Context, StringRef Text,
                                     SourceLocation Where) {
  return StringLiteral::Create(
      Context, Text, StringLiteralKind::Ordinary, /*Pascal=*/false,
      Context.getStringLiteralArrayType(Context.CharTy, Text.size()), Where);
}

VarDecl *hauberk::createCarrier(ASTContext &Context, StringRef Name,
                                StringRef Text) {
  StringLiteral *Literal = createString(Context, Text);
  auto *Variable = VarDecl::Create(Context, Context.getTranslationUnitDecl(),
                                   {}, {}, &Context.Idents.get(Name),
                                   Literal->getType(), nullptr, SC_Static);
  Variable->setInit(Literal);
  Variable->addAttr(AsmLabelAttr::CreateImplicit(Context, Name));
  Variable->addAttr(UsedAttr::CreateImplicit(Context));
  Variable->addAttr(NoDebugAttr::CreateImplicit(Context));
  return Variable;
}
