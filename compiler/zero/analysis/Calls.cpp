// The events of a call, from a model or from its callees' summaries.

#include "common/Versions.h"
#include "zero/analysis/Collector.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

static constexpr unsigned WordBits = 64, IntBits = 32;

static unsigned resultBits(const CallBase &Call) {
  return Call.getType()->isIntegerTy() ? Call.getType()->getIntegerBitWidth()
                                       : WordBits;
}

/// What all outcomes have in common that fit `Result`, the low bits of the
/// call's.
static std::optional<Outcome> common(ArrayRef<Outcome> Outcomes,
                                     const ConstantRange &Result) {
  std::optional<Outcome> All;
  for (const Outcome &One : Outcomes) {
    if (One.Result.zextOrTrunc(Result.getBitWidth())
            .intersectWith(Result)
            .isEmptySet())
      continue;
    if (!All)
      All = One;
    All->Written = All->Written & One.Written;
    erase_if(All->Facts,
             [&](const Fact &F) { return !is_contained(One.Facts, F); });
  }
  return All;
}

/// Where a length grows with the result, a test of that tells how long it is at
/// least.
static void addLeastLengths(ScalarEvolution &Scalars, Outcome &Then,
                            CallBase &Call, const ConstantRange &Result) {
  if (Result.isEmptySet() || !Result.getUnsignedMin().isIntN(IntBits - 1))
    return;
  ValueToSCEVMapTy Least;
  Least[&Call] = Scalars.getConstant(Result.getUnsignedMin());
  for (const Fact &F : Then.Facts)
    if (F.Says == Fact::Written && F.Where.Start->isZero() &&
        !constantOf(F.Where.Length))
      Then.Written = Then.Written |
                     Bytes(0, constantOf(SCEVParameterRewriter::rewrite(
                                             F.Where.Length, Scalars, Least))
                                  .value_or(0));
}

/// The outcomes are in our terms, but relative to `Start`.
void Collector::applyOutcomes(CallBase &Call, const SCEV *Start,
                              ArrayRef<Outcome> Outcomes) {
  std::optional<Outcome> Always =
      common(Outcomes, ConstantRange::getFull(resultBits(Call)));
  if (!Start || !Always)
    return;
  auto ForEachEvent = [&](const Outcome &O, auto Add) {
    for (size_t Index = 0; Index < O.Written.runs(); ++Index)
      if (auto [From, To] = O.Written.run(Index); From > -Bytes::Far)
        Add(Event::Write,
            Extent{V.sum(Start, V.number(From)), V.number(To - From)});
    for (const Fact &F : O.Facts)
      Add(F.Says == Fact::String ? Event::String : Event::Write,
          Extent{V.sum(Start, F.Where.Start), F.Where.Length});
  };
  ForEachEvent(*Always, [&](Event::Action Does, Extent Where) {
    addAfter(Does, Call, Where);
  });
  if (!Call.getType()->isIntOrPtrTy() || Outcomes.size() < 2)
    return;

  SmallVector<Value *> Results{&Call};
  for (User *U : Call.users())
    if (isa<TruncInst>(U))
      Results.push_back(U);
  size_t Before = Found.Events.size();
  for (Value *Result : Results) {
    for (Instruction *Branch : V.branchesOn(Result)) {
      for (BasicBlock *Next : successors(Branch)) {
        ConstantRange Range = V.rangeOnEdge(Result, Branch->getParent(), Next);
        std::optional<Outcome> Then = common(Outcomes, Range);
        if (Then && Result == &Call && Call.getType()->isIntegerTy())
          addLeastLengths(V.Scalars, *Then, Call, Range);
        if (Then &&
            !(Then->Written == Always->Written && Then->Facts == Always->Facts))
          ForEachEvent(*Then, [&](Event::Action Does, Extent Where) {
            add({Does, Branch, Where, Next, &Call});
          });
      }
    }
  }
  if (Found.Events.size() > Before)
    addAfter(Event::Call, Call, {});
}

bool Collector::applySummaries(CallBase &Call, Use &U) {
  SmallVector<const Summary *, 2> Callees;
  for (Function *Target : targetsOf(Call))
    if (!Callees.emplace_back(Whole.summary(*Target, U.getOperandNo())))
      return false;
  if (Callees.empty())
    return false;

  const SCEV *Start = offset(U);
  std::optional<int64_t> Offset = constantOf(Start);
  auto Translate = [&](Extent Where) {
    return Extent{V.translate(Where.Start, Call),
                  V.translate(Where.Length, Call)};
  };
  std::vector<Outcome> Outcomes;
  for (const Summary *Callee : Callees) {
    V.spend(Callee->Exposures.size() + Callee->Outcomes.size());
    for (const Exposure &Inner : Callee->Exposures) {
      Exposure E{&Call, Inner.Kind, Translate(Inner.Where)};
      E.AsString = Inner.AsString && E.Where.Start;
      E.Unsafe = Offset ? Inner.Unsafe.shifted(*Offset) : Bytes::all();
      E.Untouched = Offset && E.Where.Start && E.Where.Length
                        ? Inner.Untouched.shifted(*Offset)
                        : Bytes();
      if (!E.Where.Start && Inner.Unsafe.from() > -Bytes::Far)
        E.Where = {V.number(Inner.Unsafe.from()),
                   V.number(Inner.Unsafe.to() - Inner.Unsafe.from())};
      E.Where.Start = V.sum(Start, E.Where.Start);
      E.Then = &Inner;
      read(std::move(E));
    }
    // What the callee does to its own copy stays there.
    if (Call.isByValArgument(U.getOperandNo()))
      continue;
    if (Callee->Escapes)
      add({Event::Escape, &Call});
    if (Callee->IsReturned)
      Derived.insert(&Call);
    if (Callee->MayWrite || !Callee->Touched.empty()) {
      Event &Touch = add({Event::Touch, &Call});
      Touch.Reach = Offset ? Callee->Touched.shifted(*Offset) : Bytes::all();
      Touch.WritesZeroes = !Callee->MayWrite;
    }
    for (const Outcome &Inner : Callee->Outcomes) {
      Outcome &O = Outcomes.emplace_back(Outcome{
          Inner.Result.zextOrTrunc(resultBits(Call)), Inner.Written, {}});
      for (const Fact &F : Inner.Facts)
        if (Extent Where = Translate(F.Where);
            Where.Start && (Where.Length || F.Says == Fact::String))
          O.Facts.push_back({F.Says, Where});
    }
  }
  Calls.push_back(&Call);
  applyOutcomes(Call, Start, Outcomes);
  return true;
}

/// A callee that gets the object twice can end a string through one pointer,
/// and undo that through the other.
void Collector::distrustStrings() {
  DenseMap<const Instruction *, unsigned> Times;
  for (Instruction *Call : Calls)
    ++Times[Call];
  erase_if(Found.Events, [&](const Event &E) {
    return E.Does == Event::String &&
           Times.lookup(E.After ? E.After : E.At) > 1;
  });
  for (Event &E : Found.Events) {
    if (E.Exposes && E.Exposes->AsString && Times.lookup(E.At) > 1) {
      Exposure Unbounded = *E.Exposes;
      Unbounded.AsString = false;
      E.Exposes = Whole.keep(Unbounded);
    }
  }
}

/// Without the result.
const SCEV *Collector::amount(const CallBase &Call, const Amount &Size) {
  SmallVector<ScalarOperand> Factors{V.number(int64_t(Size.Factor))};
  for (unsigned Parameter : Size.Parameters)
    Factors.push_back(V.length(Call.getArgOperand(Parameter), &Call));
  return V.Scalars.getMulExpr(Factors);
}

/// A count that is not negative, as programs hold it: in a long or an int.
SmallVector<const SCEV *, 3> Collector::resultForms(CallBase &Call) {
  ScalarEvolution &Scalars = V.Scalars;
  Type *Word = Type::getIntNTy(Call.getContext(), WordBits);
  SmallVector<const SCEV *, 3> Forms;
  if (resultBits(Call) != IntBits)
    Forms.push_back(V.length(&Call, &Call));
  if (resultBits(Call) == IntBits || any_of(Call.users(), IsaPred<TruncInst>)) {
    const SCEV *Low = Scalars.getTruncateOrZeroExtend(
        Scalars.getSCEV(&Call), Type::getIntNTy(Call.getContext(), IntBits));
    Forms.push_back(Scalars.getZeroExtendExpr(Low, Word));
    Forms.push_back(Scalars.getSignExtendExpr(Low, Word));
  }
  return Forms;
}

static ConstantRange successOf(const Condition &When, unsigned Bits) {
  APInt Value(Bits, When.Result, /*isSigned=*/true, /*implicitTrunc=*/true);
  switch (When.Kind) {
  case Condition::If:
    return {Value};
  case Condition::Unless:
    return ConstantRange(Value).inverse();
  case Condition::UnlessNegative:
    return {APInt::getZero(Bits), APInt::getSignedMinValue(Bits)};
  default:
    return ConstantRange::getFull(Bits);
  }
}

void Collector::applyWrite(CallBase &Call, const SCEV *Start, const Effect &E,
                           bool CanFail) {
  touch(Call, {Start});
  const SCEV *Room = E.Within ? amount(Call, *E.Within) : nullptr;
  Outcome Success{successOf(CanFail ? E.When : Condition(), resultBits(Call))};
  if (!E.Length) {
    if (!Room || V.covers({Start, Room}, {Start, V.number(1)}, &Call, false))
      Success.Facts.push_back({Fact::String, {V.number(0)}});
  } else {
    SmallVector<const SCEV *, 3> Counts{V.number(1)};
    if (E.Length->TimesResult)
      Counts = resultForms(Call);
    // No access can go beyond the object's end.
    if (Room && V.covers({V.number(0), V.sum(Start, Room)},
                         {V.number(0), Found.Size}, &Call, false))
      Room = nullptr;
    for (const SCEV *Count : Counts) {
      const SCEV *Length = V.Scalars.getMulExpr(Count, amount(Call, *E.Length));
      Success.Facts.push_back(
          {Fact::Written,
           {V.number(0), Room ? V.Scalars.getUMinExpr(Length, Room) : Length}});
    }
  }
  applyOutcomes(Call, Start, {Success, Outcome{Success.Result.inverse()}});
}

/// One letter for each argument that printf takes: 's' for a whole string, and
/// 'v' for a number. None if it can fail or store, or is not understood.
static std::optional<std::string> argumentsOf(const Value *Format) {
  StringRef Text;
  if (!getConstantStringInfo(Format, Text))
    return std::nullopt;
  std::string Kinds;
  while (!(Text = Text.drop_until([](char C) { return C == '%'; })).empty()) {
    StringRef Flags = Text.drop_front().take_while([](char C) {
      return isDigit(C) || StringRef("-+ #.hlLzjt").contains(C);
    });
    Text = Text.drop_front(1 + Flags.size());
    char Letter = Text.empty() ? '\0' : Text.front();
    if (StringRef("sc").contains(Letter) && !Flags.contains('l'))
      Kinds += Letter == 's' ? 's' : 'v';
    else if (StringRef("diouxXeEfFgGaAp").contains(Letter))
      Kinds += 'v';
    else if (!StringRef("%m").contains(Letter))
      return std::nullopt;
    Text = Text.drop_front();
  }
  return Kinds;
}

static const Effect *formatOf(const Model &Known) {
  const auto *Found = find_if(Known.Effects, [](const Effect &E) {
    return E.Does == Effect::Formats || E.Does == Effect::Prints;
  });
  return Found == Known.Effects.end() ? nullptr : Found;
}

bool Collector::applyFormat(CallBase &Call, Use &U, const Model &Known) {
  const Effect *Format = formatOf(Known);
  if (!Format || !Format->Pointer)
    return false;
  std::string Kinds =
      argumentsOf(Call.getArgOperand(*Format->Pointer)).value_or("");
  // A struct or a wide integer would take several operands.
  if (Kinds.size() != Call.arg_size() - Known.Parameters ||
      Kinds[U.getOperandNo() - Known.Parameters] != 's')
    return false;
  read({&Call,
        Format->Does == Effect::Prints ? Sink::Output : Sink::Read,
        {offset(U)},
        /*AsString=*/true});
  return true;
}

bool Collector::applyModel(CallBase &Call, Use &U, const Model &Known) {
  unsigned Operand = U.getOperandNo();
  if (Operand >= Known.Parameters)
    return applyFormat(Call, U, Known);
  const Effect *Format = formatOf(Known);
  bool CanFail = !Format || !Format->Pointer ||
                 !argumentsOf(Call.getArgOperand(*Format->Pointer));
  const SCEV *Start = offset(U);
  bool IsNamed = false;
  for (const Effect &E : Known.Effects) {
    const std::optional<Amount> &Size = E.Length ? E.Length : E.Within;
    Extent Where{Start, Size ? amount(Call, *Size) : nullptr};
    if (E.Other == Operand || E.CallbackArgument == Operand) {
      IsNamed = true;
      if (E.Does == Effect::Copies && E.Pointer)
        copyOut(Call, Where, Call.getArgOperand(*E.Pointer));
      else
        escape(Call);
    }
    if (E.Pointer != Operand)
      continue;
    IsNamed = true;
    switch (E.Does) {
    case Effect::Ignores:
    case Effect::Allocates:
      break;
    case Effect::Reads:
    case Effect::Formats:
      read({&Call, Sink::Read, Where, /*AsString=*/!E.Length});
      break;
    case Effect::Sends:
    case Effect::Prints:
      read({&Call, Sink::Output, Where, /*AsString=*/!E.Length});
      break;
    case Effect::Measures:
      read({&Call, Sink::Read, Where, /*AsString=*/true});
      for (const SCEV *Count : resultForms(Call))
        for (const SCEV *Length : {Count, V.sum(Count, V.number(1))})
          if (Start)
            addAfter(Event::Write, Call, {Start, Length});
      break;
    case Effect::Touches:
      touch(Call, {});
      break;
    case Effect::Writes:
    case Effect::Receives:
      if (E.Length && !E.Length->isKnown())
        touch(Call, {});
      else
        applyWrite(Call, Start, E, CanFail);
      break;
    case Effect::Copies:
      write(Call, Where, E.Other ? Call.getArgOperand(*E.Other) : nullptr);
      break;
    case Effect::Returns:
      Derived.insert(&Call);
      break;
    default:
      escape(Call);
      break;
    }
  }
  return IsNamed;
}

/// The rule for an "=m" operand.
static std::optional<InlineAsm::ConstraintInfo> outputOf(const CallBase &Call,
                                                         unsigned Operand) {
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    for (const InlineAsm::ConstraintInfo &Rule : Assembly->ParseConstraints())
      if (Rule.hasArg() && Operand-- == 0 && Rule.Type == InlineAsm::isOutput)
        return Rule;
  return std::nullopt;
}

void Collector::visitCall(CallBase &Call, Use &U) {
  if (!Call.isArgOperand(&U))
    return escape(Call);
  if (markerOf(&Call) == Marker::Usable || takesOnlyAddress(U))
    return;
  const Model *Known = Whole.Library.find(Call);
  if (Known ? applyModel(Call, U, *Known) : applySummaries(Call, U))
    return;
  unsigned Operand = U.getOperandNo();
  std::optional<InlineAsm::ConstraintInfo> Output = outputOf(Call, Operand);
  if (Call.isByValArgument(Operand))
    read({&Call,
          Sink::Lost,
          {offset(U), sizeOf(Call.getParamByValType(Operand))}});
  // What could have been a register is surely written.
  else if (Output && is_contained(Output->Codes, "r") && isa<CallInst>(Call))
    write(Call, {offset(U), sizeOf(Call.getParamElementType(Operand))});
  else if (Output)
    touch(Call, {});
  else
    escape(Call);
}
