// What only the front end knows: where a variable is declared, whether it has
// opted out and, for explanations, its name and fields.

#include "common/Frontend.h"
#include "common/Options.h"
#include "zero/Explain.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/Builtins.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/Path.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::zero;

namespace {

/// Lists a type's fields, and the padding between them.
class FieldList {
public:
  explicit FieldList(ASTContext &Context) : Context(Context), Out(Text) {}

  /// The part of a subject that follows the name.
  std::string of(QualType Type) {
    if (Type->isIncompleteType() || Type->isDependentType() ||
        !Type->isObjectType() || !Type->isConstantSizeType())
      return "\n0";
    Out << '\n' << bytes(Context.getTypeSize(Type));
    if (const RecordDecl *Record = Type->getAsRecordDecl())
      add(*Record, 0, "");
    return Text;
  }

private:
  static uint64_t bytes(uint64_t Bits) {
    return llvm::divideCeil(Bits, CHAR_BIT);
  }
  void line(uint64_t From, uint64_t To, const Twine &Name) {
    constexpr unsigned MostLines = 256;
    if (From < To && ++Lines <= MostLines)
      Out << '\n' << From << ' ' << To << ' ' << Name;
  }

  void add(const RecordDecl &Record, uint64_t Base, const std::string &Prefix) {
    if (Record.isInvalidDecl())
      return;
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
    if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record))
      for (const CXXBaseSpecifier &Parent : Class->bases())
        if (const auto *Part = Parent.getType()->getAsCXXRecordDecl();
            Part && !Parent.isVirtual())
          add(*Part, Base + Layout.getBaseClassOffset(Part).getQuantity(),
              Prefix);
    uint64_t End = Base;
    std::string Last;
    auto PadTo = [&](uint64_t Next) {
      if (!Last.empty())
        line(End, Next, "padding after '" + Last + "'");
    };
    for (const FieldDecl *Field : Record.fields()) {
      uint64_t Bit =
          Base * CHAR_BIT + Layout.getFieldOffset(Field->getFieldIndex());
      uint64_t From = Bit / CHAR_BIT;
      uint64_t To = bytes(Bit + (Field->isBitField()
                                     ? Field->getBitWidthValue()
                                     : Context.getTypeSize(Field->getType())));
      PadTo(From);
      std::string Name = Prefix + Field->getName().str();
      if (const RecordDecl *Inner = Field->getType()->getAsRecordDecl())
        add(*Inner, From, Field->getName().empty() ? Prefix : Name + ".");
      else
        line(From, To, "'" + Name + "'");
      End = std::max(End, To);
      Last = Name;
    }
    PadTo(Base + Layout.getSize().getQuantity());
  }

  ASTContext &Context;
  std::string Text;
  llvm::raw_string_ostream Out;
  unsigned Lines = 0;
};

class Annotator : public ASTConsumer, DynamicRecursiveASTVisitor {
public:
  Annotator(CompilerInstance &Compiler, bool Explains)
      : Compiler(Compiler), Context(Compiler.getASTContext()),
        Explains(Explains) {
    ShouldWalkTypesOfTypeLocs = false;
  }

  /// Template instantiations come this way too.
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      TraverseDecl(D);
    return true;
  }

private:
  bool TraverseDecl(Decl *D) override {
    if (!D || D->isTemplated())
      return true;
    HasLabel &= !isa<FunctionDecl>(D) || D->getParentFunctionOrMethod();
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }
  bool dataTraverseStmtPre(Stmt *S) override {
    Loops += isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S);
    HasLabel |= isa<LabelStmt, GotoStmt, IndirectGotoStmt, SwitchStmt>(S);
    return true;
  }
  bool dataTraverseStmtPost(Stmt *S) override {
    Loops -= isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S);
    return true;
  }

  bool isOwn(SourceLocation Where) const {
    const SourceManager &Sources = Context.getSourceManager();
    return !Sources.isInSystemHeader(Sources.getExpansionLoc(Where));
  }

  bool VisitVarDecl(VarDecl *Variable) override {
    if (!Variable->hasLocalStorage() || isa<ParmVarDecl>(Variable) ||
        Variable->isInvalidDecl() || Variable->isTemplated() ||
        Variable->isExceptionVariable())
      return true;
    QualType Type = Variable->getType();
    if (Variable->hasAttr<UninitializedAttr>())
      return annotate(*Variable, Declaration::Skipped, "");
    // Such a variable may lie in the caller's memory, where another object can
    // use the padding of one that is not plain data.
    bool IsResult = Variable->isNRVOVariable();
    if ((IsResult && !Type.isCXX98PODType(Context)) ||
        (Variable->hasInit() &&
         (Type->isScalarType() || Type->isReferenceType())))
      return true;
    // Clang tells where a life begins only when it optimises, and no jump is
    // near.
    bool IsBirth = IsResult || HasLabel || Loops;
    if (!IsBirth && !Explains)
      return true;
    std::string Text;
    if (Explains)
      Text +=
          "'" + Variable->getNameAsString() + "'" +
          (isOwn(Variable->getLocation()) ? FieldList(Context).of(Type) : "");
    return annotate(
        *Variable, IsBirth ? Declaration::Birth : Declaration::OnlyNamed, Text);
  }
  bool annotate(VarDecl &Variable, Declaration Kind, StringRef Subject) {
    std::string Text = (AnnotationPrefix + Twine(char(Kind)) + Subject).str();
    Variable.addAttr(AnnotateAttr::CreateImplicit(Context, Text, nullptr, 0));
    return true;
  }

  /// The first description of a call is that of the cast around it.
  bool describe(const Expr &Call, QualType Pointer) {
    PresumedLoc Place =
        Context.getSourceManager().getPresumedLoc(Call.getExprLoc());
    if (Place.isInvalid() || !isOwn(Call.getExprLoc()))
      return true;
    subjectsOfCalls().try_emplace(
        (Twine(Place.getLine()) + ":" + Twine(Place.getColumn()) + ":" +
         llvm::sys::path::filename(Place.getFilename()))
            .str(),
        Pointer->isPointerType()
            ? FieldList(Context).of(Pointer->getPointeeType())
            : "\n0");
    return true;
  }
  bool VisitCastExpr(CastExpr *Cast) override {
    const Expr *Inner = Cast->getSubExpr()->IgnoreParens();
    return !Explains || !isa<CallExpr>(Inner) ||
           describe(*Inner, Cast->getType());
  }
  /// The mark goes on the size, which is all that the IR keeps of the call.
  void skipAlloca(CallExpr &Call) {
    std::string Text =
        (AnnotationPrefix + Twine(char(Declaration::Skipped))).str();
    Expr *Arguments[] = {Call.getArg(0),
                         createString(Context, Text, Call.getExprLoc())};
    Call.setArg(
        0, Compiler.getSema().BuildBuiltinCallExpr(
               Call.getExprLoc(), Builtin::BI__builtin_annotation, Arguments));
  }
  bool VisitCallExpr(CallExpr *Call) override {
    if (llvm::is_contained(
            {Builtin::BI__builtin_alloca_uninitialized,
             Builtin::BI__builtin_alloca_with_align_uninitialized},
            Call->getBuiltinCallee()))
      skipAlloca(*Call);
    return !Explains || describe(*Call, Call->getType());
  }
  bool VisitCXXNewExpr(CXXNewExpr *New) override {
    return !Explains || describe(*New, New->getType());
  }

  CompilerInstance &Compiler;
  ASTContext &Context;
  bool Explains;
  bool HasLabel = false;
  unsigned Loops = 0;
};

} // namespace

static Consumer annotateFile(CompilerInstance &CI) {
  if (!options::asksFor(Zero) || !CI.hasASTContext())
    return nullptr;
  const CodeGenOptions &Options = CI.getCodeGenOpts();
  subjectsOfCalls().clear();
  return std::make_unique<Annotator>(
      CI, options::Lint || !Options.OptRecordFile.empty() ||
              Options.OptimizationRemark.patternMatches(RemarkName));
}

static const FrontendStep<annotateFile>
    ZeroEntry("hauberk-zero", "Marks the declarations of variables");
