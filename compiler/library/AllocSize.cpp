// alloc_size tells how large a block is, but not whether the function fills it,
// as a realloc, a memdup or a constructor does. To zero such a block would wipe
// data. So a function counts as an allocator only if nothing in its signature,
// its name and, where the file has it, its body speaks against that.

#include "library/Declarations.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Decl.h"
#include "clang/AST/Expr.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::library;
using llvm::is_contained;

static constexpr llvm::StringLiteral PoolWords[] = {
    "arena", "bump", "heap", "mempool", "pool", "region", "slab", "zone"};
/// Verbs that mean to allocate if a pool's word is in the name too.
static constexpr llvm::StringLiteral TakingWords[] = {
    "acquire", "get", "grab", "new", "push", "reserve", "take"};
/// What may follow the verb.
static constexpr llvm::StringLiteral PlainWords[] = {
    "align",  "aligned", "array", "block", "buf", "buffer", "bytes",
    "die",    "fast",    "from",  "impl",  "mem", "memory", "n",
    "nofail", "or",      "raw",   "size",  "try", "uninit"};
/// The beginnings of words that tell of contents, or of zeroes.
static constexpr llvm::StringLiteral FillingStems[] = {
    "clear", "clone", "copy", "dup",    "fill",    "grow",
    "init",  "load",  "node", "obj",    "pattern", "poison",
    "rand",  "read",  "ref",  "resize", "shared",  "zero"};
static constexpr llvm::StringLiteral FillingEnds[] = {"calloc", "realloc",
                                                      "zalloc"};

/// `xmlPool_get2` has the words xml, pool and get2.
static SmallVector<std::string> wordsOf(StringRef Name) {
  std::string Snake = llvm::convertToSnakeFromCamelCase(Name);
  SmallVector<StringRef> Words;
  llvm::SplitString(Snake, Words, "_");
  return {Words.begin(), Words.end()};
}

static bool tellsOfContents(StringRef Word) {
  return any_of(FillingStems,
                [&](StringRef S) { return Word.starts_with(S); }) ||
         any_of(FillingEnds, [&](StringRef S) { return Word.ends_with(S); });
}

static bool endsInAllocating(ArrayRef<std::string> Words) {
  auto IsPool = [](StringRef Word) { return is_contained(PoolWords, Word); };
  for (StringRef Word : llvm::reverse(Words)) {
    if (Word.ends_with("alloc") || Word == "allocate" ||
        (is_contained(TakingWords, Word) && any_of(Words, IsPool)))
      return true;
    if (!is_contained(PlainWords, Word) && !IsPool(Word))
      break;
  }
  return false;
}

/// A pointer to a record that the callee may change. Any other could be the old
/// block, or a source of contents.
static bool canBePool(QualType T) {
  QualType Pointee = T->getPointeeType();
  return !Pointee.isNull() && Pointee->isRecordType() &&
         !Pointee.isConstQualified();
}

/// Whether this is a variable, or a member of a parameter's or a global record.
static bool isBookkeeping(const Expr &Place) {
  const Expr *E = Place.IgnoreParenImpCasts();
  bool IsThroughPointer = false;
  while (const auto *Member = dyn_cast<MemberExpr>(E)) {
    IsThroughPointer |= Member->isArrow();
    E = Member->getBase()->IgnoreParenImpCasts();
  }
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  const auto *Variable = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return Variable && (!IsThroughPointer || isa<ParmVarDecl>(Variable) ||
                      Variable->hasGlobalStorage());
}

namespace {

/// What a function's body may do to the block.
struct Body {
  /// It stores through a pointer, or passes on one that is no pool.
  bool MayFill = false;
  /// It gets a pointer from another function, which may have filled that.
  bool Delegates = false;

  void add(const Stmt &S);
};

} // namespace

void Body::add(const Stmt &S) {
  if (const auto *Assign = dyn_cast<BinaryOperator>(&S);
      Assign && Assign->isAssignmentOp())
    MayFill |= !isBookkeeping(*Assign->getLHS());
  if (const auto *Call = dyn_cast<CallExpr>(&S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (Callee && Callee->isNoReturn())
      return;
    const Model *Known = Callee ? modelOf(*Callee).Known : nullptr;
    Delegates |=
        Call->getType()->isPointerType() && !(Known && Known->source());
    for (const Expr *Argument : Call->arguments()) {
      QualType Pointee = Argument->getType()->getPointeeType();
      MayFill |= !Pointee.isNull() && !Pointee.isConstQualified() &&
                 !Pointee->isRecordType();
    }
  }
  MayFill |= isa<AsmStmt>(S);
  for (const Stmt *Child : S.children())
    if (Child)
      add(*Child);
}

std::optional<std::string> library::modelFromAllocSize(const FunctionDecl &F) {
  const auto *Size = F.getAttr<AllocSizeAttr>();
  if (!Size || !F.getIdentifier() || F.getBuiltinID() || F.isVariadic() ||
      F.isTemplated() || !F.getReturnType()->isVoidPointerType())
    return std::nullopt;
  SmallVector<std::string> Words = wordsOf(F.getName());
  if (any_of(Words, tellsOfContents))
    return std::nullopt;

  SmallVector<StringRef> Parameters(F.getNumParams(), "_");
  Parameters[Size->getElemSizeParam().getASTIndex()] = "size";
  bool HasCount = Size->getNumElemsParam().isValid();
  if (HasCount)
    Parameters[Size->getNumElemsParam().getASTIndex()] = "count";
  const auto *Align = F.getAttr<AllocAlignAttr>();
  bool HasPool = false;
  for (auto [Index, Parameter] : llvm::enumerate(F.parameters())) {
    bool IsAlignment =
        (Align && Align->getParamIndex().getASTIndex() == Index) ||
        Parameter->getName().contains("align");
    if (Parameters[Index] == "_" && !IsAlignment &&
        (!canBePool(Parameter->getType()) || std::exchange(HasPool, true)))
      return std::nullopt;
  }

  bool IsSure = endsInAllocating(Words);
  if (const Stmt *Definition = F.getBody()) {
    Body Does;
    Does.add(*Definition);
    IsSure = !Does.MayFill &&
             (IsSure || (F.hasAttr<RestrictAttr>() && !Does.Delegates));
  }
  if (!IsSure || !is_contained(Parameters, "size"))
    return std::nullopt;
  return llvm::join(Parameters, ", ") + "): allocates size" +
         (HasCount ? " * count" : "");
}
