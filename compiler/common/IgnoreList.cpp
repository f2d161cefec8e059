// LLVM's SpecialCaseList does the matching. It accepts any word as a kind,
// section or category, so a typing mistake would silently match nothing: each
// line is checked here first.

#include "common/IgnoreList.h"

#include "common/TextFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;
using namespace hauberk;

static constexpr StringLiteral Kinds[] = {"fun",  "src",    "mainfile",
                                          "type", "global", "field"};
/// The category that takes back an earlier, wider entry.
static constexpr StringLiteral Protect = "sanitize";

/// `baseline` has clang's own flags and attributes.
static bool canBeExempted(StringRef Protection) {
  return Protection != "baseline";
}

static Expected<std::string> tidySection(StringRef Line) {
  if (!Line.consume_back("]"))
    return createStringError("a section needs a closing ']'");
  StringRef Name = Line.drop_front().trim();
  Expected<GlobPattern> Glob = GlobPattern::create(Name, /*MaxSubPatterns=*/64);
  if (!Glob)
    return Glob.takeError();
  if (none_of(ProtectionNames, [&](StringRef Protection) {
        return canBeExempted(Protection) && Glob->match(Protection);
      }))
    return createStringError("this section names no protection that can be "
                             "exempted; write [returns], or [*] for all");
  return ("[" + Name + "]").str();
}

static Expected<std::string> tidyEntry(StringRef Line) {
  auto [Kind, Rest] = Line.split(':');
  auto [Pattern, Category] = Rest.split('=');
  Kind = Kind.trim(), Pattern = Pattern.trim(), Category = Category.trim();
  if (!is_contained(Kinds, Kind) || Pattern.empty())
    return createStringError("expected fun:PATTERN, or the same with src, "
                             "mainfile, type, field or global");
  if (Pattern.contains(" #") || Pattern.contains("\t#"))
    return createStringError("a comment needs a line of its own");
  if (!Category.empty() && Category != Protect)
    return createStringError("the only category is =" + Protect);
  return (Kind + ":" + Pattern + (Category.empty() ? "" : "=") + Category)
      .str();
}

static Expected<std::string> tidyLine(StringRef Line) {
  if (Error Problem = requireText(Line))
    return Problem;
  if (Line.empty() || Line.starts_with("#"))
    return Line.str();
  return Line.starts_with("[") ? tidySection(Line) : tidyEntry(Line);
}

static Expected<std::unique_ptr<SpecialCaseList>>
loadFile(const std::string &Path) {
  Expected<std::string> Text = readTextFile(Path);
  if (!Text)
    return Text.takeError();
  std::string Tidied;
  size_t Number = 0;
  for (StringRef Line : split(*Text, '\n')) {
    ++Number;
    Expected<std::string> Result = tidyLine(Line.trim());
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
