#include "lint/Loops.h"

#include "abi/pointers.h"
#include "library/Calls.h"
#include "pointers/graph/Syntax.h"
#include "target/Target.h"

#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace clang;
using namespace hauberk;
using namespace hauberk::lint;
using namespace hauberk::pointers;

/// The `p` of `*p` or `p[i]`.
static const Expr *pointerBehind(const Expr &Access) {
  const Expr *E = Access.IgnoreParenCasts();
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
    return Element->getBase();
  return operandOf(E, UO_Deref);
}

/// The `p` of `p++` or `p + i`.
static const Decl *variableOf(const Expr *Pointer) {
  while (Pointer) {
    Pointer = Pointer->IgnoreParenCasts();
    if (const auto *Unary = dyn_cast<UnaryOperator>(Pointer))
      Pointer = Unary->getSubExpr();
    else if (const auto *Binary = dyn_cast<BinaryOperator>(Pointer))
      Pointer = Binary->getLHS();
    else
      return Origins::holderOf(*Pointer);
  }
  return nullptr;
}

static bool isVectorAccess(const CallExpr *Call, bool Stores) {
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || !Callee->getIdentifier() || !Call->getNumArgs())
    return false;
  const Processor *CPU =
      Processor::find(Callee->getASTContext().getTargetInfo().getTriple());
  return CPU && CPU->isVectorAccess(Callee->getName(), Stores);
}

void Loops::enter(const Stmt &S) {
  // A macro's `do ... while (0)` is no loop.
  const auto *Once = dyn_cast<DoStmt>(&S);
  bool Repeats = true;
  if (Once && !Once->getCond()->isValueDependent())
    Once->getCond()->EvaluateAsBooleanCondition(Repeats, Context);
  if (Repeats && isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(S))
    Nest.push_back({&S});
}

void Loops::leave(const Stmt &S) {
  if (!Nest.empty() && Nest.back().Whole == &S)
    Nest.pop_back();
}

const Expr *Loops::loadedFrom(const Expr &Value) const {
  const Expr *E = Value.IgnoreParenCasts();
  if (const auto *Chain = dyn_cast<BinaryOperator>(E);
      Chain && Chain->getOpcode() == BO_Assign)
    return loadedFrom(*Chain->getRHS());
  if (const auto *Call = dyn_cast<CallExpr>(E);
      isVectorAccess(Call, /*Stores=*/false))
    return Call->getArg(0);
  const Decl *Local = Origins::holderOf(*E);
  return Local ? Temporaries.lookup(Local) : pointerBehind(*E);
}

/// Whether a condition reads what `Pointer` leads to, as a loop over text does.
bool Loops::looksAt(const Stmt *S, const Decl *Pointer,
                    bool InCondition) const {
  if (!S)
    return false;
  if (const auto *Load = dyn_cast<ImplicitCastExpr>(S);
      InCondition && Load && Load->getCastKind() == CK_LValueToRValue &&
      variableOf(loadedFrom(*Load)) == Pointer)
    return true;
  const Expr *Condition =
      llvm::TypeSwitch<const Stmt *, const Expr *>(S)
          .Case<IfStmt, SwitchStmt, ForStmt, WhileStmt, DoStmt>(
              [](auto *Branch) { return Branch->getCond(); })
          .Default(nullptr);
  return any_of(S->children(), [&](const Stmt *Child) {
    return looksAt(Child, Pointer, InCondition || Child == Condition);
  });
}

void Loops::initialise(const VarDecl &Variable) {
  if (Variable.isLocalVarDecl() && Variable.getInit())
    Temporaries[&Variable] = loadedFrom(*Variable.getInit());
}

void Loops::assign(const BinaryOperator &Assign) {
  const Expr &Target = *Assign.getLHS();
  const Expr *To = pointerBehind(Target), *From = loadedFrom(*Assign.getRHS());
  bool Copies = Assign.getOpcode() == BO_Assign;
  if (const auto *Local = dyn_cast_or_null<VarDecl>(Origins::holderOf(Target)))
    Temporaries[Local] = Copies ? From : nullptr;
  if (Assign.getOpcode() == BO_XorAssign && !Nest.empty() && To && From) {
    Copies = Nest.back().Xors.count({variableOf(From), variableOf(To)});
    Nest.back().Xors.insert({variableOf(To), variableOf(From)});
  }
  if (Copies && !Nest.empty())
    step(Assign, To, From, Target.getType());
}

void Loops::call(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || isa<CXXOperatorCallExpr>(Call))
    return;
  if (isVectorAccess(&Call, /*Stores=*/true) && Call.getNumArgs() >= 2)
    return step(Call, Call.getArg(0), loadedFrom(*Call.getArg(1)),
                Call.getArg(1)->getType());
  if (Callee->isInStdNamespace() && Callee->getIdentifier() &&
      Call.getNumArgs() >= 2) {
    const Expr *First = Call.getArg(0),
               *Last = Call.getArg(Call.getNumArgs() - 1);
    if (Callee->getName() == "swap" && !Nest.empty())
      step(Call, pointerBehind(*First), pointerBehind(*Last), First->getType());
    else if (llvm::is_contained(
                 {"iter_swap", "swap_ranges", "reverse", "rotate"},
                 Callee->getName()))
      step(Call, First, Last, First->getType()->getPointeeType());
    return;
  }
  if (Callee->isDefined() || Callee->getBuiltinID())
    return;
  for (auto [Index, Argument] : llvm::enumerate(Call.arguments()))
    if (Index < Callee->getNumParams() &&
        Origins::isUntyped(Argument->getType()) &&
        library::ModelledCall(Call).fateOf(Index) == library::Fate::Unknown)
      feed(Call.getExprLoc(), Callee->getQualifiedNameAsString(),
           portOf(*Callee, Index), {Argument});
}

void Loops::step(const Expr &Where, const Expr *To, const Expr *From,
                 QualType Unit) {
  if (!To || !From || Unit.isNull() || Check.Layout.hasCode(Unit) ||
      !(Unit->isScalarType() || Unit->isVectorType()))
    return;
  Loop Alone{nullptr}, &Inner = Nest.empty() ? Alone : Nest.back();
  if (const Decl *Source = variableOf(From);
      Source && Unit->isAnyCharacterType() &&
      looksAt(Inner.Whole, Source, /*InCondition=*/false))
    return;
  SourceLocation Place =
      Inner.Where.isValid() ? Inner.Where : Where.getExprLoc();
  if (feed(Place, Check.quoted(Unit), "", {From, To}))
    Inner.Where = Place;
}

std::string Loops::portOf(const FunctionDecl &Function, unsigned Parameter) {
  return Symbols.getName(&Function) + "#" + std::to_string(Parameter);
}

/// A slot's node says whether its type is open. 0 never is.
llvm::json::Value Loops::describe(const Expr &Pointer) {
  Slots Found = Check.slotsBehind(Pointer);
  std::set<std::pair<std::string, uint32_t>> Distinct;
  forEachLeaf(Found, [&](const Slot &S) {
    if (Check.needsTag(S))
      Distinct.emplace(jsonText(S.Text.Allowance),
                       S.Site & SITE_INFERRED ? S.Site >> SITE_NODE_SHIFT : 0);
  });
  llvm::json::Array Rows;
  for (const auto &[Allowance, Node] : Distinct)
    Rows.push_back(
        llvm::json::Object{{"allowance", Allowance}, {"node", Node}});
  return llvm::json::Object{
      {"name", jsonText(Check.quoted(pointeeOf(Pointer.getType())))},
      {"slots", std::move(Rows)}};
}

/// `Sink` is the callee's parameter, or empty for a loop. Tells whether
/// anything may be fed.
bool Loops::feed(SourceLocation Where, std::string Message, StringRef Sink,
                 ArrayRef<const Expr *> Pointers) {
  llvm::json::Array Objects, Ports;
  auto Visit = [&](const Expr &E, bool InCallee) {
    QualType Pointee = pointeeOf(E.getType());
    if (Check.pointsToCodePointers(E) && !isa<ImplicitCastExpr>(E)) {
      Objects.push_back(describe(E));
      return Origins::Next::Others;
    }
    if (!Pointee.isNull() && Pointee->isRecordType() &&
        !Check.Layout.hasCode(Pointee))
      return Origins::Next::Others;
    const auto *Parameter = dyn_cast_or_null<ParmVarDecl>(Origins::holderOf(E));
    const auto *Function =
        Parameter ? dyn_cast<FunctionDecl>(Parameter->getDeclContext())
                  : nullptr;
    if (Function && !InCallee && Function->isExternallyVisible() &&
        Origins::isUntyped(E.getType()))
      Ports.push_back(
          jsonText(portOf(*Function, Parameter->getFunctionScopeIndex())));
    return Origins::Next::Deeper;
  };
  for (const Expr *Pointer : Pointers)
    Flow.walk(*Pointer, Visit);
  if (Objects.empty() && Ports.empty())
    return false;
  Check.Findings.push_back(
      {"copy-loop", Where, std::move(Message),
       llvm::json::Object{
           {"sink", Sink.empty() ? llvm::json::Value(nullptr) : jsonText(Sink)},
           {"objects", std::move(Objects)},
           {"ports", std::move(Ports)}}});
  return true;
}
