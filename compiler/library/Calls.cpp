#include "library/Calls.h"

#include "library/Declarations.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::library;

ModelledCall::ModelledCall(const CallExpr &Call) : Call(Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  Match Found = Callee ? modelOf(*Callee) : Match();
  if (!Found.Known || isa<CXXOperatorCallExpr>(Call))
    return;
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  Shift = Found.BySymbol && Method && Method->isImplicitObjectMemberFunction();
  Shape Called{kindOf(Callee->getReturnType()), {}};
  Called.Arguments.assign(Shift, Shape::Pointer);
  for (const Expr *Argument : Call.arguments())
    Called.Arguments.push_back(
        Argument->isGLValue() ? Shape::Pointer : kindOf(Argument->getType()));
  if (Found.Known->fits(Called))
    Known = Found.Known;
}

std::optional<uint64_t>
ModelledCall::constant(std::optional<unsigned> Parameter) const {
  std::optional<unsigned> Index = argumentOf(Parameter);
  Expr::EvalResult Value;
  if (!Index || Call.getArg(*Index)->isValueDependent() ||
      !Call.getArg(*Index)->EvaluateAsInt(
          Value, Call.getDirectCallee()->getASTContext()))
    return std::nullopt;
  return Value.Val.getInt().getLimitedValue();
}

static bool losesTags(const Effect &E) {
  return E.Does == Effect::Moves ||
         (E.Length && (E.Does == Effect::Sends || E.Does == Effect::Receives));
}

Fate ModelledCall::fateOf(unsigned Argument) const {
  if (!Known)
    return Fate::Unknown;
  unsigned Parameter = Argument + Shift;
  Fate Found = Fate::Unknown;
  for (const Effect &E : Known->Effects) {
    if (E.Pointer == Parameter && losesTags(E))
      return Fate::Sends;
    bool IsFormatted = Parameter >= Known->Parameters &&
                       (E.Does == Effect::Formats || E.Does == Effect::Prints);
    if (IsFormatted || E.Pointer == Parameter || E.Other == Parameter ||
        E.CallbackArgument == Parameter)
      Found = Fate::Keeps;
  }
  return Found;
}

static bool isDeclaredFresh(const FunctionDecl &F) {
  switch (F.getBuiltinID()) {
  case Builtin::BIalloca:
  case Builtin::BI__builtin_alloca:
  case Builtin::BI__builtin_alloca_uninitialized:
  case Builtin::BI__builtin_alloca_with_align:
  case Builtin::BI__builtin_alloca_with_align_uninitialized:
  case Builtin::BI__builtin_operator_new:
    return true;
  default:
    return F.hasAttr<AllocSizeAttr>() || F.hasAttr<RestrictAttr>();
  }
}

Origin ModelledCall::origin() const {
  if (!Known)
    return Call.getDirectCallee() && isDeclaredFresh(*Call.getDirectCallee())
               ? Origin::Fresh
               : Origin::Unknown;
  if (const Effect *Maps = Known->find(Effect::Shares)) {
    std::optional<uint64_t> Flags = constant(Maps->Other);
    return Flags && !(*Flags & Maps->Flag) ? Origin::Fresh
                                           : Origin::SharedMemory;
  }
  if (Known->find(Effect::Finds))
    return Origin::Symbol;
  return Known->find(Effect::Allocates) && !Known->mover() ? Origin::Fresh
                                                           : Origin::Argument;
}

std::optional<Move> ModelledCall::move() const {
  const Effect *How = Known ? Known->mover() : nullptr;
  if (!How)
    return std::nullopt;
  bool Copies = How->Does == Effect::Copies;
  std::optional<unsigned> From = argumentOf(Copies ? How->Other : How->Pointer);
  if (!From)
    return std::nullopt;
  Move Result{argumentOf(How->Pointer), *From, std::nullopt};
  if (!Copies || !How->Length)
    return Result;
  uint64_t Bytes = How->Length->Factor;
  for (unsigned Parameter : How->Length->Parameters) {
    std::optional<uint64_t> Factor = constant(Parameter);
    if (!Factor)
      return Result;
    Bytes = llvm::SaturatingMultiply(Bytes, *Factor);
  }
  Result.Bytes = Bytes;
  return Result;
}
