// LLVM merges small globals on some processors, before any pass of code
// generation runs. One whose words must be signed at start-up would lose the
// list of those.

#include "common/Step.h"
#include "pointers/ir/Instrument.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace hauberk;

namespace {

struct KeepGlobalsApart : ImmutablePass {
  static inline char ID;
  KeepGlobalsApart() : ImmutablePass(ID) {}

  bool doInitialization(Module &M) override {
    SmallVector<GlobalValue *> Signed;
    for (GlobalVariable &Global : M.globals())
      if (Global.hasMetadata(pointers::WordsMetadata) &&
          !Global.isDeclarationForLinker())
        Signed.push_back(&Global);
    if (!Signed.empty())
      appendToCompilerUsed(M, Signed);
    return !Signed.empty();
  }
};

} // namespace

static const CodeGenStep<KeepGlobalsApart>
    ApartStep("hauberk-pointers-keep-globals-apart");
