#include "library/Table.h"

#include "common/TextFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::library;

static cl::list<std::string> Paths("hauberk-zero-models",
                                   cl::desc("A file of models"));

static constexpr char LibcText[] = {
#embed "abi/glibc/libc.models"
};
static constexpr char X86Text[] = {
#embed "abi/glibc/x86_64/libc-x86_64.models"
};
static constexpr char LibrariesText[] = {
#embed "abi/libraries.models"
};

/// The name in a line `where NAME`, or nothing after `anywhere`. None for any
/// other line.
static std::optional<StringRef> witnessIn(StringRef Text) {
  if (Text == "anywhere")
    return "";
  auto [First, Name] = getToken(Text);
  Name = Name.trim();
  if (First != "where" || Name.empty() ||
      !all_of(Name, [](char C) { return isAlnum(C) || C == '_'; }))
    return std::nullopt;
  return Name;
}

/// Text that is pasted from a page has no-break, thin and invisible spaces.
static std::string withPlainSpaces(StringRef Text) {
  std::string Plain = Text.str();
  for (StringRef Space :
       {"\u00a0", "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff"})
    for (size_t At = 0; (At = Plain.find(Space, At)) != std::string::npos;)
      Plain.replace(At, Space.size(), " ");
  return Plain;
}

Error Table::add(StringRef Path, StringRef Text, bool IsUsers) {
  bool HasVersion = false;
  std::string Witness;
  auto AddLine = [&](StringRef Text) -> Error {
    if (Error Problem = requireText(Text))
      return Problem;
    Text = Text.split('#').first.trim();
    if (Text.empty())
      return Error::success();
    if (!std::exchange(HasVersion, true)) {
      if (!Text.consume_front("version"))
        return createStringError("the first line must be 'version 1'");
      if (Text.trim() != "1")
        return createStringError("this Hauberk reads only version 1");
      return Error::success();
    }
    if (std::optional<StringRef> Name = witnessIn(Text)) {
      Witness = *Name;
      return Error::success();
    }
    Expected<Line> Parsed = parseLine(Text);
    if (!Parsed)
      return Parsed.takeError();
    Model &Says = Parsed->Says;
    if (IsUsers && Says.find(Effect::Jitters))
      return createStringError("only the built-in models can say 'jitters'");
    Says.IsUsers = IsUsers;
    Says.Rank = ++Count;
    Says.Witness = Witness;
    for (const std::string &Name : Parsed->Names)
      Lines[Name].insert(Lines[Name].begin(), Says);
    return Error::success();
  };
  size_t Number = 0;
  for (StringRef Each : split(Text, '\n')) {
    ++Number;
    if (Error Problem = AddLine(StringRef(withPlainSpaces(Each)).trim()))
      return createFileError(Path, Number, std::move(Problem));
  }
  if (!HasVersion)
    return createFileError(
        Path, createStringError("it is empty; begin it with 'version 1'"));
  return Error::success();
}

ArrayRef<Model> Table::operator[](StringRef Name) const {
  auto Found = Lines.find(Name);
  return Found == Lines.end() ? ArrayRef<Model>() : Found->second;
}

static Table builtIn(ArrayRef<StringRef> Texts) {
  Table All;
  for (StringRef Text : Texts)
    if (Error Problem = All.add("built-in", Text, /*IsUsers=*/false))
      reportFatalInternalError(std::move(Problem));
  return All;
}

const Table &library::shipped() {
  static const Table Shipped =
      builtIn({StringRef(LibcText, sizeof(LibcText)),
               StringRef(LibrariesText, sizeof(LibrariesText))});
  return Shipped;
}

const Table &library::shippedOnlyFor(const Triple &Target) {
  static const Table None, X86 = builtIn(StringRef(X86Text, sizeof(X86Text)));
  return Target.isX86_64() ? X86 : None;
}

const UserFiles &library::userFiles() {
  static const UserFiles Files = [] {
    UserFiles Read;
    for (const std::string &Path : Paths) {
      std::string &Text = Read.Texts.emplace_back();
      Error Problem = readTextFile(Path).moveInto(Text);
      if (!Problem)
        Problem = Read.Lines.add(Path, Text, /*IsUsers=*/true);
      if (Problem)
        return UserFiles{{}, {}, toString(std::move(Problem))};
    }
    return Read;
  }();
  return Files;
}
