// The syntax of one line of a models file.

#include "library/Table.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace hauberk::library;

static constexpr StringLiteral Verbs[] = {
    "ignores",  "keeps",   "moves",   "reads",    "sends",
    "measures", "touches", "writes",  "receives", "copies",
    "sorts",    "inserts", "returns", "formats",  "prints",
    "finds",    "lends",   "shares",  "unmaps",   "unloads",
    "extends",  "jitters", "buffers", "resizes",  "allocates"};
static_assert(std::size(Verbs) == Effect::Allocates + 1);

/// What a pasted prototype begins with.
static constexpr StringLiteral Keywords[] = {
    "char", "const", "double", "extern", "float",  "inline",   "int",
    "long", "short", "signed", "static", "struct", "unsigned", "void"};

namespace {

/// Reads one line. The first problem sticks, and ends all loops.
class LineParser {
public:
  explicit LineParser(StringRef Text) : Rest(Text) {}

  Expected<Line> run();

private:
  StringRef peek() {
    Rest = Rest.ltrim();
    if (!Problem.empty())
      return {};
    StringRef Word = Rest.take_while(
        [](char C) { return isAlnum(C) || StringRef("_.$-").contains(C); });
    return Word.empty() ? Rest.take_front() : Word;
  }
  StringRef next() {
    StringRef Word = peek();
    Rest = Rest.drop_front(Word.size());
    return Word;
  }
  bool take(StringRef Word) { return peek() == Word && !next().empty(); }
  void expected(const Twine &What) {
    StringRef Found = peek();
    if (!Problem.empty())
      return;
    raw_string_ostream Out(Problem);
    Out << "expected " << What << ", but found ";
    if (Found.empty())
      Out << "the end of the line";
    else
      (Out << "'").write_escaped(Found, /*UseHexEscapes=*/true) << "'";
  }
  void require(StringRef Word) {
    if (!take(Word))
      expected("'" + Word + "'");
  }
  bool atName() {
    return !peek().empty() && (isAlpha(peek()[0]) || peek()[0] == '_');
  }
  template <typename Number> bool takeNumber(Number &Value) {
    return !peek().getAsInteger(0, Value) && !next().empty();
  }

  /// A word of the format, unless a parameter has that name.
  bool takeKeyword(StringRef Word) {
    return !is_contained(Parameters, Word) && take(Word);
  }

  std::string functionName();
  unsigned parameter();
  Amount amount(bool MayUseResult = false);
  Condition condition();
  uint64_t flag();
  void allocation(Effect &E);
  void resizing(Effect &E);
  void transfer(Effect &E);
  void sorting(Effect &E);
  Effect effect();

  StringRef Rest;
  SmallVector<StringRef> Parameters;
  std::string Problem;
};

} // namespace

unsigned LineParser::parameter() {
  const auto *Found = find(Parameters, peek());
  if (Found == Parameters.end() || peek() == "_")
    expected("the name of a parameter");
  next();
  return Found - Parameters.begin();
}

Amount LineParser::amount(bool MayUseResult) {
  Amount Result;
  do {
    if (uint32_t Factor = 0; takeNumber(Factor))
      Result.Factor = SaturatingMultiply<uint64_t>(Result.Factor, Factor);
    else if (MayUseResult && !Result.TimesResult && take("result"))
      Result.TimesResult = true;
    else if (is_contained(Parameters, peek()))
      Result.Parameters.push_back(parameter());
    else
      expected("a size: a number or a parameter");
  } while (take("*"));
  return Result;
}

Condition LineParser::condition() {
  Condition When;
  if (take("if"))
    When.Kind = Condition::If;
  else if (take("unless"))
    When.Kind =
        take("negative") ? Condition::UnlessNegative : Condition::Unless;
  if ((When.Kind == Condition::If || When.Kind == Condition::Unless) &&
      !takeNumber(When.Result))
    expected("the call's result, as a number");
  return When;
}

uint64_t LineParser::flag() {
  uint64_t Bit = 0;
  if (!takeNumber(Bit) || !Bit)
    expected("a flag, such as 0x100");
  return Bit;
}

/// A symbol, or a C++ name such as `ns::Pool::get` or `Pool::operator new[]`.
std::string LineParser::functionName() {
  std::string Name;
  while (true) {
    StringRef Part = next();
    if (Part.contains('-') || Part.ends_with(".") ||
        is_contained(Keywords, Part))
      Problem = "no function can be named '" + Part.str() +
                "'; give only names, with no types";
    Name += Part;
    if (Part == "operator" && is_contained({"new", "delete"}, peek())) {
      Name += " " + next().str();
      Name += Rest.consume_front("[]") ? "[]" : "";
    }
    if (Rest.starts_with("<"))
      expected("no template arguments, as a line covers every instance");
    if (!Rest.consume_front("::"))
      return Name;
    Name += "::";
    if (!atName())
      expected("a name after '::'");
  }
}

void LineParser::allocation(Effect &E) {
  if (take("string")) {
    E.Resizable = true;
    return;
  }
  bool IsUnknown = takeKeyword("unknown");
  E.Length = IsUnknown ? Amount{Amount::Unknown, {}} : amount();
  if (take("in"))
    E.Pointer = parameter();
  if (take("flag")) {
    E.Other = parameter();
    E.Flag = flag();
    E.OwnFlag = take("unless") ? flag() : E.Flag;
  } else if (take("filled")) {
    E.Filled = true;
  } else if (IsUnknown) {
    expected("'flag', as only the allocator can zero a block of unknown size");
  }
  E.Resizable = !(IsUnknown && E.Filled) && take("resizable");
}

void LineParser::resizing(Effect &E) {
  E.Pointer = parameter();
  E.Length = amount();
  E.Resizable = take("resizable");
  if (E.Resizable)
    return;
  if (!take("from"))
    expected("'from' and the old size, or 'resizable' for a block of malloc's");
  if (atName() && Rest.drop_front(peek().size()).ltrim().starts_with("(")) {
    E.Sizer = next();
    require("(");
    if (parameter() != E.Pointer && Problem.empty())
      Problem = "'" + E.Sizer + "' must take the block that is resized";
    require(")");
  }
  bool IsUnknown = !E.Sizer.empty() || takeKeyword("unknown");
  E.Within = IsUnknown ? Amount{Amount::Unknown, {}} : amount();
  E.Filled = take("filled");
}

/// `reads`, `sends`, `writes` and `receives`.
void LineParser::transfer(Effect &E) {
  bool IsWrite = E.Does == Effect::Writes || E.Does == Effect::Receives;
  E.Pointer = parameter();
  if (E.Does == Effect::Receives && takeKeyword("unknown")) {
    E.Length = Amount{Amount::Unknown, {}};
    return;
  }
  if (!take("string"))
    E.Length = amount(/*MayUseResult=*/IsWrite);
  if (take("within"))
    E.Within = amount();
  if (IsWrite)
    E.When = condition();
}

void LineParser::sorting(Effect &E) {
  E.Pointer = parameter();
  E.Other = parameter();
  E.Length = amount();
  if (E.Does == Effect::Inserts)
    return;
  if (!take("by"))
    expected(
        "'by' and the comparison, as in 'sorts base count size by compare'");
  E.Callback = parameter();
  if (take("with"))
    E.CallbackArgument = parameter();
}

Effect LineParser::effect() {
  Effect E;
  const auto *Verb = find(Verbs, peek());
  if (Verb == std::end(Verbs)) {
    expected("one of " + join(std::begin(Verbs), std::end(Verbs), ", "));
    return E;
  }
  next();
  switch (E.Does = static_cast<Effect::Verb>(Verb - Verbs)) {
  case Effect::Allocates:
    allocation(E);
    break;
  case Effect::Resizes:
    resizing(E);
    break;
  case Effect::Reads:
  case Effect::Sends:
  case Effect::Writes:
  case Effect::Receives:
    transfer(E);
    break;
  case Effect::Sorts:
  case Effect::Inserts:
    sorting(E);
    break;
  case Effect::Copies:
    if (!takeKeyword("result"))
      E.Pointer = parameter();
    E.Other = parameter();
    E.Length = amount();
    break;
  case Effect::Lends:
    E.Indirect = takeKeyword("in");
    E.Pointer = parameter();
    E.When = condition();
    break;
  case Effect::Shares:
    if (take("flag")) {
      E.Other = parameter();
      E.Flag = flag();
    }
    break;
  case Effect::Unmaps:
  case Effect::Extends:
    E.Pointer = parameter();
    E.Length = amount();
    E.When = E.Does == Effect::Unmaps ? condition() : Condition();
    break;
  case Effect::Jitters:
    if (take("aligned"))
      E.Within = amount();
    break;
  case Effect::Buffers:
    E.Pointer = parameter();
    E.Other = parameter();
    break;
  default:
    E.Pointer = parameter();
  }
  return E;
}

Expected<Line> LineParser::run() {
  Line Result;
  Model &Says = Result.Says;
  while (atName())
    Result.Names.push_back(functionName());
  if (Result.Names.empty())
    expected("a function's name, as in 'pool_get(pool, n): allocates n'");
  require("(");
  Says.Text = Rest;
  while (!(Says.TakesMore = take("...")) && atName()) {
    if (peek() != "_" && is_contained(Parameters, peek()))
      expected("a new name");
    Parameters.push_back(next());
    if (!take(","))
      break;
  }
  require(")");
  require(":");
  do
    Says.Effects.push_back(effect());
  while (take(";") && !peek().empty());
  if (!peek().empty())
    expected("';' or the end of the line");
  if (!Problem.empty())
    return createStringError(Problem);
  Says.Parameters = Parameters.size();
  if (!Says.canFit())
    return createStringError("no function fits this line, as it takes a "
                             "parameter or the result for both a pointer and a "
                             "number");
  return Result;
}

Expected<Line> hauberk::library::parseLine(StringRef Text) {
  return LineParser(Text).run();
}
