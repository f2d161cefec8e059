// Tells the patterns of an ignore list that no name or path can match.
//
// A list serves many files, so a pattern that matches nothing in one of them is
// no mistake. But most slips, such as `hook()` or `a, b`, give a pattern that
// is no name in any program. To find those, each wildcard becomes a `*`, and
// the rest is held against what a name of that kind can look like. A character
// after a backslash is taken to be meant.

#include "common/IgnoreList.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/UnicodeCharRanges.h"

using namespace llvm;

static constexpr StringLiteral
    OnePerLine = "write one pattern to a line, or several as {a,b}",
    NoQuotes = "write the pattern without quotes";

/// Of the escape, the set or the single character at the start.
static size_t lengthOfFirst(StringRef Glob) {
  if (Glob.starts_with("\\"))
    return 2;
  return Glob.starts_with("[") ? Glob.find(']', 2) + 1 : 1;
}

std::vector<std::string> hauberk::expandBraces(StringRef Glob) {
  std::vector<std::string> Done{""}, Before, Choices;
  for (size_t Length; !Glob.empty(); Glob = Glob.substr(Length)) {
    Length = std::max<size_t>(lengthOfFirst(Glob), 1);
    StringRef First = Glob.take_front(Length);
    if (First == "{") {
      Before = Done;
    } else if (!Before.empty() && (First == "," || First == "}")) {
      append_range(Choices, Done);
      Done = First == "," ? Before : std::exchange(Choices, {});
      if (First == "}")
        Before.clear();
    } else {
      for (std::string &Text : Done)
        Text += First;
    }
  }
  return Done;
}

static std::string outlineOf(StringRef Glob) {
  std::string Outline;
  for (size_t Length; !Glob.empty(); Glob = Glob.substr(Length)) {
    Length = std::max<size_t>(lengthOfFirst(Glob), 1);
    Outline += Length > 1 || Glob.front() == '?' ? '*' : Glob.front();
  }
  return Outline;
}

static bool matches(StringRef Text, StringRef Expression) {
  return Regex(Expression).match(Text);
}

/// What word processors and web pages put in the place of spaces, quotes and
/// dashes. No identifier has these.
static bool isTypography(UTF32 Character) {
  static const sys::UnicodeCharRange Ranges[] = {
      {0x80, 0xa7},     {0xab, 0xab},     {0xb4, 0xb4},     {0xbb, 0xbb},
      {0x1680, 0x1680}, {0x2000, 0x202f}, {0x205f, 0x205f}, {0x2212, 0x2212},
      {0x3000, 0x3003}, {0xfeff, 0xff0f}, {0xff1a, 0xff1b}};
  return sys::UnicodeCharSet(Ranges).contains(Character);
}

static Error checkCharacters(StringRef Outline, bool IsPath) {
  std::wstring Wide;
  if (!ConvertUTF8toWide(Outline, Wide))
    return IsPath ? Error::success()
                  : createStringError("not UTF-8; save the file as that");
  // Inside a path, anything may occur.
  if (IsPath && !Wide.empty())
    Wide = {Wide.front(), Wide.back()};
  auto Found = find_if(Wide, isTypography);
  if (Found == Wide.end())
    return Error::success();
  return createStringError(
      formatv("it has the character U+{0:X-4}; type the line again in plain "
              "ASCII",
              unsigned(*Found)));
}

static StringRef faultOfPath(StringRef Glob, StringRef Outline) {
  if (matches(Outline, "^[\"'`<].*[\"'`>]$"))
    return NoQuotes;
  if (matches(Outline, "\\.(c|cc|cpp|cxx|h|hh|hpp)([,;|]|[ \t])"))
    return OnePerLine;
  if (matches(Outline, "\\.[a-z]+:[0-9:]+$"))
    return "leave out the line number, or name a function with fun:";
  if (Outline.ends_with("/"))
    return "it must match files, so write FOLDER/*";
  if (Outline.starts_with("~/"))
    return "no shell reads the list, so write out the home folder, or */";
  if (matches(Glob, "(^|[^\\])\\\\[[:alnum:]]"))
    return "separate folders with /";
  return "";
}

/// Empties each `<...>` and `(...)`, in which almost anything may stand. A
/// bracket's partner may be in a wildcard.
static std::string withoutBracketed(StringRef Outline) {
  std::string Result;
  unsigned Depth = 0;
  for (char C : Outline) {
    bool Closes = C == '>' || C == ')';
    if (size_t Wildcard = Result.find('*');
        Closes && !Depth && Wildcard != std::string::npos)
      Result.resize(Wildcard + 1);
    Depth -= Closes && Depth;
    if (!Depth)
      Result += C;
    Depth += C == '<' || C == '(';
  }
  return Depth && Outline.ends_with("*") ? Result + "*" : Result;
}

static StringRef faultOfName(StringRef Kind, StringRef Outline) {
  bool IsFunction = Kind == "fun";
  if (Kind == "type")
    Outline.consume_front("struct ") || Outline.consume_front("union ") ||
        Outline.consume_front("class ");
  std::string Plain = withoutBracketed(Outline);
  if (IsFunction) {
    // Any sign may follow these, and a symbol may be no identifier.
    Plain = Regex("(^|::|\\*)operator([^[:alnum:]_].*)?$").sub("\\1*", Plain);
    Plain = Regex("^[a-zA-Z -]+ (for|to) ").sub("", Plain);
    Plain = Regex("\\(\\) const").sub("()", Plain);
    Plain = Regex("'(lambda|unnamed|block-literal)[0-9]*'?").sub("*", Plain);
  }
  StringRef Name = Plain;
  if (matches(Name, "^[\"'`].*[\"'`]$"))
    return NoQuotes;
  if (Name.find_first_of(",|") != StringRef::npos)
    return OnePerLine;
  if (Name.contains("->"))
    return "write field:RECORD.MEMBER";
  if (matches(Name, "\\($|[^*]\\(\\);?$"))
    return "leave out the parentheses and the parameters";
  if (Name.find_first_of(" \t") != StringRef::npos)
    return "write one name alone, with no type, keyword or remark";
  if (Name.contains('/'))
    return "name a file with src:";
  if (matches(Name, "[\"`;#&^+!%]"))
    return "write a plain name or a glob, not code or a regular expression";
  if (matches(Name, "^:|:$|[^:*]:[^:*]"))
    return "write a qualified name as a::b";
  if (IsFunction)
    return "";
  if (matches(Name, "^_Z[A-Z]"))
    return "only fun: takes a symbol, so write the name as in the source";
  if (matches(Name, "[^*]<>($|\\.)"))
    return "name a template without its arguments";
  if (Kind == "field")
    return matches(Name, "\\*|[^.](\\.|::)[^.]") && Name.count('.') < 2
               ? ""
               : "write field:RECORD.MEMBER, or type:RECORD for all members";
  return Name.contains('.') ? "name a member with field:RECORD.MEMBER; in a "
                              "glob, any text is * and not .*"
                            : "";
}

Error hauberk::checkPattern(StringRef Kind, StringRef Glob) {
  bool IsPath = Kind == "src" || Kind == "mainfile";
  for (const std::string &Choice : expandBraces(Glob)) {
    std::string Outline = outlineOf(Choice);
    Error Problem = checkCharacters(Outline, IsPath);
    StringRef Remedy =
        IsPath ? faultOfPath(Choice, Outline) : faultOfName(Kind, Outline);
    if (!Problem && !Remedy.empty())
      Problem = createStringError(Remedy);
    if (Problem)
      return createStringError(
          "'" + Kind + ":" + Choice +
          "' can match nothing: " + toString(std::move(Problem)));
  }
  return Error::success();
}
