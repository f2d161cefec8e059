// The driver turns `baseline` on with clang's own flags. What flags cannot do
// is here: let a source file define the libraries' macros anew, and learn the
// level of _FORTIFY_SOURCE that ends up in force, for the audit.

#include "common/Annotations.h"
#include "common/Frontend.h"
#include "common/Options.h"
#include "target/Libc.h"

#include "clang/AST/ASTContext.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace hauberk;

static constexpr llvm::StringLiteral Requested = "_FORTIFY_SOURCE";
static constexpr llvm::StringLiteral FromDriver[] = {
    Requested, "_GLIBCXX_ASSERTIONS", "_LIBCPP_HARDENING_MODE"};
static constexpr unsigned HighestLevel = 3;
/// One for each of the main headers that FORTIFY changes. None is a builtin.
static constexpr llvm::StringLiteral WordsOfHeaders[] = {
    "setvbuf", "strcoll", "mbstowcs", "getcwd", "wcscoll", "recvfrom",
};

namespace {

/// Without this, a file that defines such a macro would fail under -Werror.
struct AllowRedefinition : PPCallbacks {
  explicit AllowRedefinition(const SourceManager &Sources) : Sources(Sources) {}

  void MacroDefined(const Token &Name, const MacroDirective *D) override {
    if (llvm::is_contained(FromDriver, Name.getIdentifierInfo()->getName()) &&
        Sources.isWrittenInCommandLineFile(Name.getLocation()))
      const_cast<MacroInfo *>(D->getMacroInfo())
          ->setIsAllowRedefinitionsWithoutWarning(true);
  }

  const SourceManager &Sources;
};

struct NoteLevel : ASTConsumer {
  explicit NoteLevel(CompilerInstance &CI) : CI(CI), PP(CI.getPreprocessor()) {}

  std::optional<unsigned> valueOf(StringRef Macro) const {
    const MacroInfo *Info = PP.getMacroInfo(PP.getIdentifierInfo(Macro));
    unsigned Value = 0;
    if (!Info || Info->getNumTokens() != 1 ||
        StringRef(PP.getSpelling(Info->tokens()[0])).getAsInteger(0, Value))
      return std::nullopt;
    return Value;
  }

  /// The macros are gone, but libc's headers have left words that tell the
  /// least level.
  unsigned levelOfPreprocessed(const Libc &Library) const {
    const IdentifierTable &Words = PP.getIdentifierTable();
    auto Has = [&](StringRef Word) { return Words.find(Word) != Words.end(); };
    if (any_of(Library.WordsOfLevel2, Has))
      return 2;
    if (any_of(WordsOfHeaders, Has))
      return any_of(Library.WordsOfLevel1, Has) ? 1 : 0;
    bool Optimises = CI.getCodeGenOpts().OptimizationLevel != 0;
    return Optimises && options::asksFor(Baseline) ? 2 : 0;
  }

  /// A file that includes nothing of libc's has nothing to fortify, and counts
  /// as what was asked for.
  void HandleTranslationUnit(ASTContext &Context) override {
    bool IsPreprocessed =
        any_of(CI.getFrontendOpts().Inputs,
               std::mem_fn(&FrontendInputFile::isPreprocessed));
    const Libc &Library = Libc::of(Context.getTargetInfo().getTriple());
    unsigned Level =
        valueOf(Library.FortifyLevel).value_or(valueOf(Requested).value_or(0));
    options::FortifyLevel = IsPreprocessed ? levelOfPreprocessed(Library)
                                           : std::min(Level, HighestLevel);
    // With -save-temps, another process runs the passes.
    if (CI.getCodeGenOpts().DisableLLVMPasses)
      leaveComment(Context,
                   (FortifyComment + Twine(options::FortifyLevel)).str());
  }

  void leaveComment(ASTContext &Context, StringRef Text) const {
    CI.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(
        FileScopeAsmDecl::Create(Context, Context.getTranslationUnitDecl(),
                                 createString(Context, Text), {}, {})));
  }

  CompilerInstance &CI;
  Preprocessor &PP;
};

} // namespace

static Consumer noteLevel(CompilerInstance &CI) {
  if (!CI.hasPreprocessor())
    return nullptr;
  Preprocessor &PP = CI.getPreprocessor();
  if (options::asksFor(Baseline))
    PP.addPPCallbacks(
        std::make_unique<AllowRedefinition>(PP.getSourceManager()));
  return std::make_unique<NoteLevel>(CI);
}

static const FrontendStep<noteLevel>
    FortifyEntry("hauberk-fortify", "Notes the _FORTIFY_SOURCE level in force");
