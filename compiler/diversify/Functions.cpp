// Each function gets a section with a random name. GNU ld and gold sort such
// sections by name, across all files, and the driver has lld shuffle them.

#include "common/Step.h"
#include "diversify/Body.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/SipHash.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

static constexpr StringLiteral SortedSection = ".text.sorted.";

std::optional<uint64_t> diversify::digest(const Function &F, Purpose For) {
  Settings S = Settings::of(F);
  if (!S.applies(Diversify))
    return std::nullopt;
  uint8_t Key[16] = {static_cast<uint8_t>(For)}, Result[8];
  support::endian::write64le(Key + sizeof(Result), S.Seed);
  getSipHash_2_4_64(arrayRefFromStringRef(F.getName()), Key, Result);
  return support::endian::read64le(Result);
}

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

static const ModuleStep<orderFunctions>
    FunctionsStep("hauberk-diversify-functions");
