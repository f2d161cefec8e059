// Keeps an object's marks for the processor's own checks true.
//
// A loader turns on landing pads and the shadow stack for code whose objects
// are all marked as fit for them. LLVM marks all that it compiles, but it does
// not read the assembly in a source file. That may define a function with no
// landing pad, or change stacks, and would then crash a program that worked.
// So where the marks are the choice of `baseline`, and not of the build, such a
// file gets none, just as an assembly file gets none.

#include "common/IR.h"
#include "common/Step.h"
#include "common/Versions.h"
#include "target/Target.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace hauberk;

static cl::opt<bool>
    Cautious("hauberk-cautious-marks",
             cl::desc("Leave a file with branches in assembly unmarked"));

/// A global label counts too, unless it may be one of data. libstdc++'s headers
/// have a `.globl` with no label.
static bool definesFunction(StringRef Assembly) {
  static const Regex Typed("[@%]function|STT_FUNC"), Global("\\.globa?l.*:");
  return Typed.match(Assembly) ||
         (Global.match(Assembly) && !Assembly.contains("data"));
}

static bool hasCodeInAssembly(Module &M, const Processor &CPU) {
  std::string AtFileScope = assemblyOf(M);
  auto Branches = [&](CallBase *Call) {
    auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
    return Assembly && CPU.namesIndirectBranch(Assembly->getAsmString());
  };
  return definesFunction(AtFileScope) || CPU.namesIndirectBranch(AtFileScope) ||
         any_of(M, [&](Function &F) {
           return any_of(allOf<CallBase>(F), Branches);
         });
}

static bool keepMarksTrue(Module &M) {
  const Processor *CPU = Processor::find(M.getTargetTriple());
  NamedMDNode *Flags = M.getModuleFlagsMetadata();
  if (!CPU || !Flags)
    return false;
  bool IsUnfit = Cautious && hasCodeInAssembly(M, *CPU);
  // A link sets a flag to 0 if one of its files lacks it, but LLVM may ask only
  // whether the flag is there.
  auto Stays = [&](const MDNode *Flag) {
    StringRef Name = cast<MDString>(Flag->getOperand(1))->getString();
    return !is_contained(CPU->markFlags(), Name) ||
           !(IsUnfit ||
             mdconst::extract<ConstantInt>(Flag->getOperand(2))->isZero());
  };
  SmallVector<MDNode *> Kept(make_filter_range(Flags->operands(), Stays));
  if (Kept.size() == Flags->getNumOperands())
    return false;
  Flags->clearOperands();
  for (MDNode *Flag : Kept)
    Flags->addOperand(Flag);
  return true;
}

static const ModuleStep<keepMarksTrue> MarksStep("hauberk-baseline-marks");
