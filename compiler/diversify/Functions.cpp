// Each function gets a section with a random name. GNU ld and gold sort such
// sections by name, across all files, and the driver has lld shuffle them.

#include "common/ModuleStep.h"
#include "diversify/Passes.h"
#include "diversify/Random.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

static constexpr StringLiteral SortedSection = ".text.sorted.";

/// Assembly that visits another section may come back by naming `.text`.
static bool namesText(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Asm =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Asm && Asm->getAsmString().contains(".text");
}

static bool orderFunctions(Module &M) {
  std::vector<std::pair<uint64_t, Function *>> Places;
  for (Function &F : M)
    if (std::optional<uint64_t> Place = digest(F, Purpose::Place))
      Places.emplace_back(*Place, &F);
  llvm::sort(Places, less_first());

  for (auto [Place, F] : Places) {
    // A function in a section of the user's may rely on its neighbours.
    if (F->hasSection())
      continue;
    // For the linkers, and the scripts, that sort nothing.
    M.getFunctionList().splice(M.end(), M.getFunctionList(), F->getIterator());
    if (none_of(instructions(*F), namesText))
      F->setSection(SortedSection.str() +
                    utohexstr(Place, /*LowerCase=*/true, 2 * sizeof(Place)));
  }
  return !Places.empty();
}

Pass *diversify::createFunctionOrder() {
  return new ModuleStep<orderFunctions>("Hauberk diversify: functions");
}
