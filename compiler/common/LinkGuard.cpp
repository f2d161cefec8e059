// Bitcode holds only the request for protection. If it were turned into machine
// code without this plugin, the result would be silently unprotected. So it
// refers to a symbol that nothing defines, and only our code generation takes
// that reference out. Machine code in turn refers to a symbol that only the
// runtime of its own version defines.

#include "abi/key_page.h"
#include "abi/names.h"
#include "common/IR.h"
#include "common/Step.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

#define QUOTE(Text) #Text
#define SPELL(Macro) QUOTE(Macro)

/// The linker's error shows this name, so it is the remedy.
/// Bitcode of another version keeps its guard, since that has another name.
static constexpr StringLiteral Missing =
    LINK_GUARD_PREFIX "_of_format_" SPELL(KEY_PAGE_VERSION);

/// The linker keeps one of these words for all objects of a version.
static constexpr const char *FormatReference =
    ".pushsection .rodata.hauberk,\"aGR\",@progbits,{0}.group,comdat\n"
    ".hidden {0}\n"
    ".long {0} - .\n"
    ".popsection";

void hauberk::addLinkGuard(Module &M) {
  if (M.getNamedGlobal(Missing))
    return;
  GlobalVariable *Symbol = &runtimeVariable(M, Missing);
  auto *Reference =
      new GlobalVariable(M, Symbol->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Symbol, "hauberk.guard");
  appendToUsed(M, {Reference});
  M.appendModuleInlineAsm(formatv(FormatReference, FORMAT_SYMBOL).str());
}

static bool removeGuard(Module &M) {
  GlobalVariable *Symbol = M.getNamedGlobal(Missing);
  if (!Symbol)
    return false;
  // Full LTO has merged one reference from each file.
  SmallPtrSet<User *, 8> References(from_range, Symbol->users());
  removeFromUsedLists(M, [&](Constant *C) { return References.contains(C); });
  // The code generator has noted their addresses as those of used globals. If
  // they were freed, any new global might get one, and with it another section.
  for (User *Reference : References) {
    auto *Unemitted = cast<GlobalVariable>(Reference);
    Unemitted->setInitializer(Constant::getNullValue(Symbol->getType()));
    Unemitted->setSection("llvm.metadata");
  }
  Symbol->eraseFromParent();
  return true;
}

static const hauberk::ModuleStep<removeGuard>
    GuardStep("hauberk-remove-link-guard");
