// LLVM's SpecialCaseList does the matching. It accepts any word as a kind,
// section or category, so a typing mistake would silently match nothing: each
// line is checked here first.

#include "common/IgnoreList.h"

#include "common/TextFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace hauberk;

static constexpr StringLiteral Kinds[] = {"fun",  "src",    "mainfile",
                                          "type", "global", "field"};
static constexpr StringLiteral KindsOfSlots[] = {"type", "global", "field"};
/// The category that takes back an earlier, wider entry.
static constexpr StringLiteral Protect = "sanitize";

/// `baseline` has clang's own flags and attributes.
static bool canBeExempted(StringRef Protection) {
  return Protection != "baseline";
}

namespace {

/// Checks the lines of one file in order, and respells them for LLVM.
class Tidier {
public:
  /// Clang's format has a first line that asks for regular expressions.
  explicit Tidier(StringRef Text)
      : HasGlobs(!Text.starts_with("#!special-case-list-v1")) {}

  Expected<std::string> line(StringRef Line);

private:
  Expected<std::string> section(StringRef Line);
  Expected<std::string> entry(StringRef Line) const;

  const bool HasGlobs;
  bool IsForPointers = true;
};

} // namespace

static Expected<GlobPattern> parseGlob(StringRef Text) {
  constexpr size_t MostChoices = 1024; // as in SpecialCaseList
  return GlobPattern::create(Text, MostChoices);
}

Expected<std::string> Tidier::section(StringRef Line) {
  if (!Line.consume_back("]"))
    return createStringError("a section needs a closing ']', and a line of "
                             "its own");
  StringRef Name = Line.drop_front().trim();
  Expected<GlobPattern> Glob = parseGlob(Name);
  if (!Glob)
    return Glob.takeError();
  for (const std::string &Choice : expandBraces(Name)) {
    auto Fits = [One = cantFail(parseGlob(Choice))](StringRef Protection) {
      return canBeExempted(Protection) && One.match(Protection);
    };
    if (none_of(ProtectionNames, Fits))
      return createStringError("'" + Choice +
                               "' names no protection that can be exempted; "
                               "write [returns], [{returns,zero}], or [*] for "
                               "all");
  }
  IsForPointers = Glob->match("pointers");
  return ("[" + Name + "]").str();
}

/// LLVM ends a pattern at its first `=`, so `operator==` gets sets that hold
/// only that sign.
static std::string spellOperator(StringRef Pattern) {
  if (!Regex("operator[-+*/%^&|<>!\\]*(=|==|=>)$").match(Pattern))
    return Pattern.str();
  return join(split(Pattern, '='), "[^ -<>-~]");
}

Expected<std::string> Tidier::entry(StringRef Line) const {
  auto [Kind, Rest] = Line.split(':');
  Kind = Kind.trim(), Rest = Rest.trim();
  if (Regex("[ \t](#|//|/\\*)").match(Rest))
    return createStringError("a comment needs a line of its own, after #");
  auto [Before, Last] = Rest.rsplit('=');
  bool Protects = Last.trim() == Protect;
  std::string Pattern = spellOperator(Protects ? Before.trim() : Rest);
  if (StringRef(Pattern).ends_with("="))
    Pattern = StringRef(Pattern).drop_back().trim().str();
  if (!is_contained(Kinds, Kind) || Pattern.empty())
    return createStringError("expected fun:PATTERN, or the same with src, "
                             "mainfile, type, field or global");
  if (StringRef(Pattern).contains('='))
    return createStringError("the only category is =" + Protect);
  if (!IsForPointers && is_contained(KindsOfSlots, Kind))
    return createStringError(Kind + ": counts only for code pointers; move the "
                                    "line under [pointers], or use fun:");
  // LLVM says what is wrong with a malformed glob.
  if (HasGlobs && expectedToOptional(parseGlob(Pattern)))
    if (Error Problem = checkPattern(Kind, Pattern))
      return Problem;
  return (Kind + ":" + Pattern + (Protects ? "=" : "") +
          (Protects ? StringRef(Protect) : ""))
      .str();
}

Expected<std::string> Tidier::line(StringRef Line) {
  if (Error Problem = requireText(Line))
    return Problem;
  if (Line.empty() || Line.starts_with("#"))
    return Line.str();
  return Line.starts_with("[") ? section(Line) : entry(Line);
}

/// Several steps of a compile load the lists, and a pipe can be read only once.
static Expected<StringRef> readOnce(const std::string &Path) {
  static StringMap<std::string> Texts;
  if (!Texts.contains(Path)) {
    Expected<std::string> Text = readTextFile(Path);
    if (!Text)
      return Text.takeError();
    Texts[Path] = std::move(*Text);
  }
  if (Texts[Path].empty() &&
      sys::fs::get_file_type(Path) == sys::fs::file_type::fifo_file)
    return createFileError(
        Path, createStringError("the pipe is empty, or the compile of another "
                                "source has read it; use a regular file"));
  return Texts[Path];
}

static Expected<std::unique_ptr<SpecialCaseList>>
loadFile(const std::string &Path) {
  Expected<StringRef> Text = readOnce(Path);
  if (!Text)
    return Text.takeError();
  Tidier Tidy(*Text);
  std::string Tidied;
  size_t Number = 0;
  for (StringRef Line : split(*Text, '\n')) {
    ++Number;
    Expected<std::string> Result = Tidy.line(Line.trim());
    if (!Result)
      return createFileError(Path, Number, Result.takeError());
    Tidied += *Result + "\n";
  }
  std::string Problem;
  auto List = SpecialCaseList::create(MemoryBuffer::getMemBuffer(Tidied).get(),
                                      Problem);
  if (!List)
    return createFileError(Path, createStringError(Problem));
  return List;
}

Expected<IgnoreList> IgnoreList::load(ArrayRef<std::string> Paths) {
  IgnoreList Result;
  for (const std::string &Path : Paths)
    if (Error Problem = loadFile(Path).moveInto(Result.Files.emplace_back()))
      return Problem;
  return Result;
}

IgnoreList::Verdict IgnoreList::find(StringRef Kind,
                                     ArrayRef<StringRef> Names) const {
  Verdict Result;
  for (auto [Bit, Section] : enumerate(ProtectionNames)) {
    // The last entry that matches decides.
    std::optional<bool> Exempt;
    for (const auto &File : Files) {
      auto LastLine = [&, Section = Section](StringRef Category) {
        unsigned Line = 0;
        for (StringRef Name : Names)
          Line = std::max(
              Line, File->inSectionBlame(Section, Kind, Name, Category).second);
        return Line;
      };
      if (unsigned Off = LastLine(""), On = LastLine(Protect); Off || On)
        Exempt = Off > On;
    }
    if (Exempt && canBeExempted(Section))
      (*Exempt ? Result.Exempt : Result.Protect) |= 1 << Bit;
  }
  return Result;
}
