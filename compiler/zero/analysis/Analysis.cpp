// What reaches across functions and from one object to another.

#include "zero/analysis/Analysis.h"

#include "common/Versions.h"
#include "zero/analysis/Collector.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

Analysis::Analysis(Module &M, const Models &Library, Policy Rule, bool IsSource,
                   bool Optimises)
    : Library(Library), Rule(Rule), IsSource(IsSource), Optimises(Optimises),
      Builtins(M.getTargetTriple()), BuiltinsInfo(Builtins) {}

View &Analysis::view(Function &F) {
  std::unique_ptr<View> &Known = Views[&F];
  if (!Known)
    Known = std::make_unique<View>(F, IsSource, BuiltinsInfo);
  return *Known;
}

/// At -O0 the compiler's speed counts for more than the program's.
bool Analysis::hasBudgetFor(const Function &F) {
  constexpr unsigned ForFunction = 500, ForModule = 10000;
  if (Optimises)
    return true;
  auto [Verdict, IsNew] = Admitted.try_emplace(&F);
  if (IsNew && Spent < ForModule) {
    unsigned Size = F.getInstructionCount();
    Verdict->second = Size <= ForFunction;
    Spent += Verdict->second ? Size : 0;
  }
  return Verdict->second;
}

bool Analysis::isTooDeep() const {
  constexpr unsigned Deepest = 48;
  return Depth >= Deepest;
}

bool Analysis::hasReliableBody(const Function &F) {
  bool IsTheOnlyOne = F.isDSOLocal() || F.hasLinkOnceODRLinkage() ||
                      F.hasWeakODRLinkage() ||
                      F.hasAvailableExternallyLinkage();
  return !F.isDeclaration() && IsTheOnlyOne && !F.isInterposable() &&
         !F.hasFnAttribute(Attribute::Naked) && !F.isPresplitCoroutine() &&
         hasBudgetFor(F);
}

bool Analysis::isAllocation(const Value &Root) const {
  const auto *Call = dyn_cast<CallBase>(&Root);
  if (!Call)
    return isa<AllocaInst>(Root);
  const Model *Known = Library.find(*Call);
  return (Known && Known->source() && Call->getType()->isPointerTy()) ||
         any_of(Call->users(), isBlockFill);
}

const Accesses *Analysis::accesses(View &V, Value &Root) {
  if (isTooDeep())
    return nullptr;
  auto [Place, IsNew] = Objects.try_emplace(&Root);
  std::optional<Accesses> &Known = Place->second;
  if (IsNew) {
    SaveAndRestore Deeper(Depth, Depth + 1);
    Known = Collector(*this, V, Root, /*IsParameter=*/false).run();
  }
  return Known ? &*Known : nullptr;
}

const Summary *Analysis::summary(Function &F, unsigned Parameter) {
  if (!hasReliableBody(F) || Parameter >= F.arg_size() || isTooDeep())
    return nullptr;
  auto [Place, IsNew] = Summaries.try_emplace(F.getArg(Parameter));
  std::optional<Summary> &Known = Place->second;
  if (IsNew) {
    SaveAndRestore Deeper(Depth, Depth + 1);
    View &V = view(F);
    Value &Root = *V.function().getArg(Parameter);
    Known = flow(V, Collector(*this, V, Root, /*IsParameter=*/true).run());
  }
  return Known ? &*Known : nullptr;
}

std::vector<Exposure> Analysis::followCopy(View &V, Instruction &Copy,
                                           Value *To, const SCEV *Length) {
  Value *Root = getUnderlyingObject(To);
  const Accesses *There = isAllocation(*Root) ? accesses(V, *Root) : nullptr;
  if (!There)
    return {Exposure{&Copy}};
  const SCEV *Start = V.offset(To, Root, &Copy);
  Arrival Copied{&Copy, V.hull({Start, Length})};
  std::optional<int64_t> Offset = constantOf(Start);
  std::vector<Exposure> Result;
  for (const Exposure &Later : flow(V, *There, &Copied).Exposures) {
    Exposure &Now = Result.emplace_back(Exposure{&Copy, Later.Kind});
    Now.Then = keep(Later);
    Now.Unsafe = Offset ? Later.Unsafe.shifted(-*Offset) : Bytes::all();
    Now.Untouched = Offset && constantOf(Later.Where.Length)
                        ? Later.Untouched.shifted(-*Offset)
                        : Bytes();
  }
  return Result;
}

const Exposure *Analysis::followValue(View &V, Instruction &Load) {
  return fateOf(V, Load, /*IsParameter=*/false).Leak;
}

Analysis::Fate Analysis::fateAtCall(CallBase &Call, Use &U) {
  if (Call.isCallee(&U) || Call.isDroppable() ||
      (isa<MemIntrinsic>(Call) &&
       !(isa<MemSetInst>(Call) && U.getOperandNo() == 1)))
    return {};
  if (isa<IntrinsicInst>(Call) && Call.doesNotAccessMemory())
    return {nullptr, /*IsReturned=*/true};
  Function *Callee = Call.getCalledFunction();
  if (!Callee || !hasReliableBody(*Callee) || isTooDeep() ||
      U.getOperandNo() >= Callee->arg_size())
    return {keep({&Call})};
  auto [Place, IsNew] = Fates.try_emplace(Callee->getArg(U.getOperandNo()));
  std::optional<Fate> &Known = Place->second;
  if (IsNew) {
    SaveAndRestore Deeper(Depth, Depth + 1);
    View &Inner = view(*Callee);
    Known = fateOf(Inner, *Inner.function().getArg(U.getOperandNo()),
                   /*IsParameter=*/true);
  }
  if (Known && !Known->Leak)
    return *Known;
  Exposure Step{&Call};
  Step.Then = Known ? Known->Leak : nullptr;
  return {keep(Step)};
}

/// To branch on a value, or to follow it as a pointer, does not leak it.
Analysis::Fate Analysis::fateOf(View &V, Value &First, bool IsParameter) {
  Fate Result;
  SmallSetVector<Value *, 8> Derived;
  Derived.insert(&First);
  for (size_t Next = 0; Next < Derived.size(); ++Next) {
    for (Use &U : Derived[Next]->uses()) {
      auto *I = cast<Instruction>(U.getUser());
      if (!V.spend(1))
        return {keep({I, Sink::Budget})};
      if (auto *Store = dyn_cast<StoreInst>(I)) {
        if (U.getOperandNo() == StoreInst::getPointerOperandIndex())
          continue;
        TypeSize Size = I->getDataLayout().getTypeStoreSize(U->getType());
        std::vector<Exposure> Later =
            followCopy(V, *Store, Store->getPointerOperand(), V.size(Size));
        if (!Later.empty())
          return {keep(Later.front())};
      } else if (auto *Call = dyn_cast<CallBase>(I)) {
        Fate Inner = fateAtCall(*Call, U);
        if (Inner.Leak)
          return Inner;
        if (Inner.IsReturned)
          Derived.insert(Call);
      } else if (isa<ReturnInst>(I) && IsParameter) {
        Result.IsReturned = true;
      } else if (isa<LoadInst>(I)) {
        // A table can encode it, as in hex digits.
        auto *Entry = dyn_cast<GetElementPtrInst>(U);
        if (Entry && !Derived.contains(Entry->getPointerOperand()))
          Derived.insert(I);
      } else if (isa<ConditionalBranch, SwitchInst>(I)) {
        continue;
      } else if (I->mayHaveSideEffects() || I->isTerminator()) {
        return {keep({I})};
      } else {
        Derived.insert(I);
      }
    }
  }
  return Result;
}
