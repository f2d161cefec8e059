// The driver turns `baseline` on with clang's own flags. What flags cannot do
// is here: let a source file choose its own _FORTIFY_SOURCE, and learn the
// level that ends up in force, for the audit.

#include "common/Mark.h"
#include "common/Options.h"
#include "common/Protection.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace hauberk;

static constexpr llvm::StringLiteral Requested = "_FORTIFY_SOURCE";
static constexpr llvm::StringLiteral InForce = "__USE_FORTIFY_LEVEL";
static constexpr unsigned HighestLevel = 3;
/// One for each of the main headers that FORTIFY changes. None is a builtin.
static constexpr llvm::StringLiteral WordsOfHeaders[] = {
    "setvbuf", "strcoll", "mbstowcs", "getcwd", "wcscoll", "recvfrom",
};

namespace {

/// Without this, a file that defines the macro would fail under -Werror.
struct AllowRedefinition : PPCallbacks {
  explicit AllowRedefinition(const SourceManager &Sources) : Sources(Sources) {}

  void MacroDefined(const Token &Name, const MacroDirective *D) override {
    if (Name.getIdentifierInfo()->getName() == Requested &&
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

  /// The macros are gone, but glibc's headers have left words that tell the
  /// least level.
  unsigned levelOfPreprocessed() const {
    const IdentifierTable &Words = PP.getIdentifierTable();
    auto Has = [&](StringRef Word) { return Words.find(Word) != Words.end(); };
    if (Has("__printf_chk") || Has("__wprintf_chk"))
      return 2;
    if (any_of(WordsOfHeaders, Has))
      return Has("__artificial__") ? 1 : 0;
    bool Optimises = CI.getCodeGenOpts().OptimizationLevel != 0;
    return Optimises && options::asksFor(Baseline) ? 2 : 0;
  }

  /// A file that includes nothing of glibc's has nothing to fortify, and counts
  /// as what was asked for.
  void HandleTranslationUnit(ASTContext &Context) override {
    bool IsPreprocessed =
        any_of(CI.getFrontendOpts().Inputs,
               std::mem_fn(&FrontendInputFile::isPreprocessed));
    unsigned Level = valueOf(InForce).value_or(valueOf(Requested).value_or(0));
    options::FortifyLevel =
        IsPreprocessed ? levelOfPreprocessed() : std::min(Level, HighestLevel);
    // With -save-temps, another process runs the passes.
    if (CI.getCodeGenOpts().DisableLLVMPasses)
      leaveComment(Context,
                   (FortifyComment + Twine(options::FortifyLevel)).str());
  }

  void leaveComment(ASTContext &Context, StringRef Text) const {
    auto *Literal = clang::StringLiteral::Create(
        Context, Text, StringLiteralKind::Ordinary, /*Pascal=*/false,
        Context.getStringLiteralArrayType(Context.CharTy, Text.size()),
        SourceLocation());
    CI.getASTConsumer().HandleTopLevelDecl(
        DeclGroupRef(FileScopeAsmDecl::Create(
            Context, Context.getTranslationUnitDecl(), Literal, {}, {})));
  }

  CompilerInstance &CI;
  Preprocessor &PP;
};

struct FortifyAction : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    if (!CI.hasPreprocessor())
      return std::make_unique<ASTConsumer>();
    Preprocessor &PP = CI.getPreprocessor();
    if (options::asksFor(Baseline))
      PP.addPPCallbacks(
          std::make_unique<AllowRedefinition>(PP.getSourceManager()));
    return std::make_unique<NoteLevel>(CI);
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

} // namespace

static const FrontendPluginRegistry::Add<FortifyAction>
    Entry("hauberk-fortify", "Notes the _FORTIFY_SOURCE level in force");
