#include "library/Model.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace hauberk::library;

const Effect *Model::find(Effect::Verb Does) const {
  const auto *Found =
      find_if(Effects, [&](const Effect &E) { return E.Does == Does; });
  return Found == Effects.end() ? nullptr : Found;
}

const Effect *Model::source() const {
  for (Effect::Verb Does :
       {Effect::Resizes, Effect::Allocates, Effect::Buffers})
    if (const Effect *E = find(Does); E && (!E->Filled || E->Resizable))
      return E;
  return nullptr;
}

const Effect *Model::mover() const {
  for (Effect::Verb Does : {Effect::Resizes, Effect::Sorts, Effect::Copies})
    if (const Effect *E = find(Does))
      return E;
  return nullptr;
}

/// None if any result will do.
static std::optional<Shape::Kind> resultOf(const Effect &E) {
  if (E.Length && E.Length->TimesResult)
    return Shape::Integer;
  switch (E.Does) {
  case Effect::Measures:
  case Effect::Buffers:
    return Shape::Integer;
  case Effect::Returns:
  case Effect::Resizes:
  case Effect::Inserts:
  case Effect::Finds:
  case Effect::Shares:
    return Shape::Pointer;
  case Effect::Allocates:
    if (E.Pointer)
      return Shape::Integer;
    return E.Other ? std::nullopt : std::optional(Shape::Pointer);
  case Effect::Copies:
    return E.Pointer ? std::nullopt : std::optional(Shape::Pointer);
  default:
    return std::nullopt;
  }
}

/// What the effect needs each parameter to be. No index stands for the result.
static SmallVector<std::pair<std::optional<unsigned>, Shape::Kind>>
demandsOf(const Effect &E) {
  SmallVector<std::pair<std::optional<unsigned>, Shape::Kind>> Demands;
  for (const std::optional<Amount> &Size : {E.Length, E.Within})
    for (unsigned Index : Size.value_or(Amount()).Parameters)
      Demands.emplace_back(Index, Shape::Integer);
  for (std::optional<unsigned> Index :
       {E.Pointer, E.Callback, E.CallbackArgument})
    if (Index)
      Demands.emplace_back(Index, Shape::Pointer);
  bool OtherIsNumber =
      is_contained({Effect::Allocates, Effect::Shares, Effect::Sorts}, E.Does);
  if (E.Other)
    Demands.emplace_back(E.Other,
                         OtherIsNumber ? Shape::Integer : Shape::Pointer);
  if (std::optional<Shape::Kind> Result = resultOf(E))
    Demands.emplace_back(std::nullopt, *Result);
  return Demands;
}

bool Model::fits(const Shape &Call) const {
  size_t Count = Call.Arguments.size();
  if (Count < Parameters || (Count > Parameters && !TakesMore))
    return false;
  for (const Effect &E : Effects) {
    if ((E.When.Kind != Condition::Always || E.Flag) &&
        Call.Result == Shape::Other)
      return false;
    for (auto [Index, Kind] : demandsOf(E))
      if ((Index ? Call.Arguments[*Index] : Call.Result) != Kind)
        return false;
  }
  return true;
}

bool Model::canFit() const {
  Shape Wanted{Shape::Integer, {}};
  Wanted.Arguments.resize(Parameters);
  for (const Effect &E : Effects)
    for (auto [Index, Kind] : demandsOf(E))
      (Index ? Wanted.Arguments[*Index] : Wanted.Result) = Kind;
  return fits(Wanted);
}
