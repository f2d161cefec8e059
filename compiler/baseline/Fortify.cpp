// The driver turns `baseline` on with clang's own flags. What flags cannot do
// is here: let a source file choose its own _FORTIFY_SOURCE, and learn the
// level that ends up in force, for the audit.

#include "common/Options.h"
#include "common/Protection.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;
using namespace hauberk;

static constexpr llvm::StringLiteral Requested = "_FORTIFY_SOURCE";
static constexpr llvm::StringLiteral InForce = "__USE_FORTIFY_LEVEL";
static constexpr unsigned HighestLevel = 3;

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
  explicit NoteLevel(Preprocessor &PP) : PP(PP) {}

  std::optional<unsigned> valueOf(StringRef Macro) const {
    const MacroInfo *Info = PP.getMacroInfo(PP.getIdentifierInfo(Macro));
    unsigned Value = 0;
    if (!Info || Info->getNumTokens() != 1 ||
        StringRef(PP.getSpelling(Info->tokens()[0])).getAsInteger(0, Value))
      return std::nullopt;
    return Value;
  }

  /// A file that includes nothing of glibc's has nothing to fortify, and counts
  /// as what was asked for.
  void HandleTranslationUnit(ASTContext &) override {
    options::FortifyLevel =
        std::min(valueOf(InForce).value_or(valueOf(Requested).value_or(0)),
                 HighestLevel);
  }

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
    return std::make_unique<NoteLevel>(PP);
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
