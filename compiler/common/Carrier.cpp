#include "common/Carrier.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"

using namespace clang;

VarDecl *hauberk::createCarrier(ASTContext &Context, StringRef Name,
                                StringRef Text) {
  QualType Type =
      Context.getStringLiteralArrayType(Context.CharTy, Text.size());
  auto *Variable =
      VarDecl::Create(Context, Context.getTranslationUnitDecl(), {}, {},
                      &Context.Idents.get(Name), Type, nullptr, SC_Static);
  Variable->setInit(StringLiteral::Create(Context, Text,
                                          StringLiteralKind::Ordinary,
                                          /*Pascal=*/false, Type, {{}}));
  Variable->addAttr(AsmLabelAttr::CreateImplicit(Context, Name));
  Variable->addAttr(UsedAttr::CreateImplicit(Context));
  Variable->addAttr(NoDebugAttr::CreateImplicit(Context));
  return Variable;
}
