// The plugin's entry: puts the steps in their order in clang's and lld's
// pipelines. The parts that work on the syntax tree register themselves with
// clang.

#include "common/Options.h"
#include "common/Step.h"
#include "pointers/ir/Coroutines.h"

#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Coroutines/CoroCleanup.h"

#include <dlfcn.h>
#include <mutex>

using namespace llvm;
using namespace hauberk;

using StepNames = std::initializer_list<StringRef>;

/// The machine passes find opcodes and hooks by name and position, which
/// hold for one release only.
static void checkHostVersion() {
  using GetVersion = void(unsigned *, unsigned *, unsigned *);
  auto *Get =
      reinterpret_cast<GetVersion *>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  unsigned Major = 0, Minor = 0, Patch = 0;
  if (Get)
    Get(&Major, &Minor, &Patch);
  if (Get && (Major != LLVM_VERSION_MAJOR || Minor != LLVM_VERSION_MINOR))
    reportFatalUsageError("hauberk: the plugin was built for LLVM " +
                          Twine(LLVM_VERSION_STRING) + ", but this is LLVM " +
                          Twine(Major) + "." + Twine(Minor) +
                          "; use the matching clang and lld");
}

template <typename Manager> static void add(Manager &PM, StepNames Steps) {
  for (StringRef Name : Steps)
    stepsOf<Manager>().at(Name)(PM);
}

/// For `-passes=` and `-print-after=`.
template <typename Manager> static void offerByName(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, Manager &PM, ArrayRef<PassBuilder::PipelineElement>) {
        bool IsOurs = stepsOf<Manager>().contains(Name);
        if (IsOurs)
          add(PM, {Name});
        return IsOurs;
      });
  if (auto *Callbacks = PB.getPassInstrumentationCallbacks())
    for (StringRef Name : stepsOf<Manager>().keys())
      Callbacks->addClassToPassName(Name, Name);
}

/// Before the link inlines across files.
static void addLinkSteps(ModulePassManager &MPM) {
  add(MPM, {"hauberk-baseline-marks", "hauberk-cookies-keep-apart",
            "hauberk-keep-weaker-out", "hauberk-zero-prove-linked"});
}

/// No extension point lies between the splitting of coroutines and the pass
/// that lowers what is left of them.
static void watchCoroutines(PassBuilder &PB) {
  PassInstrumentationCallbacks *Callbacks =
      PB.getPassInstrumentationCallbacks();
  if (!Callbacks)
    reportFatalUsageError(
        "hauberk: this program cannot run the plugin; use clang or lld");
  Callbacks->registerBeforeNonSkippedPassCallback(
      [](StringRef Pass, const Any &Unit) {
        if (Pass == CoroCleanupPass::name())
          pointers::markCoroutines(
              *const_cast<Module *>(any_cast<const Module *>(Unit)));
      });
}

static void addIRPasses(PassBuilder &PB) {
  watchCoroutines(PB);
  offerByName<ModulePassManager>(PB);
  offerByName<FunctionPassManager>(PB);
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level) {
        bool Optimises = Level != OptimizationLevel::O0;
        add(MPM, {"hauberk-baseline-marks", "hauberk-mark",
                  "hauberk-cookies-levels", "hauberk-cookies-keep-apart",
                  "hauberk-keep-weaker-out", "hauberk-attach-models",
                  "hauberk-jitter-allocators", "hauberk-add-dispatchers",
                  "hauberk-zero-place", "hauberk-pointers-instrument",
                  Optimises || options::Lint ? "hauberk-zero-prove-source"
                                             : "hauberk-zero-prove-unoptimised",
                  "hauberk-zero-lint", "hauberk-use-dispatchers"});
        if (!Optimises)
          return;
        FunctionPassManager FPM;
        add(FPM, {"hauberk-pointers-simplify"});
        MPM.addPass(createModuleToFunctionPassAdaptor(std::move(FPM)));
      });
  // Again and again, as inlining brings pointers and their uses together.
  PB.registerPeepholeEPCallback(
      [](FunctionPassManager &FPM, OptimizationLevel) {
        add(FPM, {"hauberk-bypass-dispatchers", "hauberk-pointers-simplify"});
      });
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel, ThinOrFullLTOPhase Phase) {
        // While the functions that ThinLTO has imported are there.
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink)
          addLinkSteps(MPM);
      });
  PB.registerOptimizerEarlyEPCallback([](ModulePassManager &MPM,
                                         OptimizationLevel Level,
                                         ThinOrFullLTOPhase Phase) {
    // Coroutines are split by now, and their stores not yet vectorised.
    add(MPM, {"hauberk-pointers-coroutines"});
    if (Level == OptimizationLevel::O0)
      return add(MPM, {"hauberk-zero-lower"});
    bool AwaitsLink = Phase == ThinOrFullLTOPhase::ThinLTOPreLink ||
                      Phase == ThinOrFullLTOPhase::FullLTOPreLink;
    add(MPM, {"hauberk-zero-prove-optimised",
              AwaitsLink ? "hauberk-zero-report" : "hauberk-zero-lower"});
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) { addLinkSteps(MPM); });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) {
        add(MPM, {"hauberk-zero-prove-optimised", "hauberk-zero-lower"});
      });
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase) {
        // Again, for the functions that instrumentation and optimisation add.
        add(MPM, {"hauberk-mark", "hauberk-cookies-levels"});
        if (Level == OptimizationLevel::O0)
          add(MPM, {"hauberk-pointers-coroutines"});
        add(MPM, {"hauberk-pointers-graph"});
      });
}

static const PassInfo &codeGenPass(StringRef Name) {
  const PassInfo *Found = PassRegistry::getPassRegistry()->getPassInfo(Name);
  assert(Found && "no pass has this name");
  return *Found;
}

/// The machine passes know the code of LLVM's older selectors of instructions.
/// Where GlobalISel has replaced the quick one of those, that one has fallen
/// behind: it passes the arguments of `preserve_none` in the wrong registers.
static void avoidGlobalISel(TargetMachine &Target) {
  if (!Target.Options.EnableGlobalISel)
    return;
  Target.setGlobalISel(false);
  static std::once_flag Once;
  std::call_once(Once, [] {
    cl::Option *Quick = cl::getRegisteredOptions().lookup("fast-isel");
    if (Quick && !Quick->getNumOccurrences())
      Quick->addOccurrence(/*pos=*/0, "fast-isel", "false");
  });
}

static void addMachinePasses(TargetMachine &Target, legacy::PassManagerBase &PM,
                             TargetPassConfig *Config) {
  avoidGlobalISel(Target);
  // An outlined piece has no record, and its caller's return address may wait
  // in memory unchecked. The pass would also part our steps from the printer.
  Target.setMachineOutliner(false);
  // A link that does not optimise has yet to lower `zero`. The optimiser and
  // FORTIFY have used what they know of the allocators that `jitter` replaces,
  // and no claim of `pointers` hides their addresses yet.
  for (StringRef Name :
       {"hauberk-pointers-keep-globals-apart", "hauberk-remove-link-guard",
        "hauberk-zero-lower", "hauberk-jitter-heap", "hauberk-pointers-lower",
        "hauberk-cookies-choose", "hauberk-diversify-functions",
        "hauberk-returns-prepare"})
    PM.add(codeGenPass(Name).createPass());

  auto After = [&](AnalysisID Previous, StepNames Steps) {
    for (StringRef Name : Steps)
      Config->insertPass(Previous, codeGenPass(Name).getTypeInfo());
  };
  // Just before the ordinary stack protector, when the tail calls and the calls
  // that resume unwinding are known.
  After(codeGenPass("safe-stack").getTypeInfo(), {"hauberk-cookies-checks"});
  After(&FinalizeISelID,
        {"hauberk-cookies-layout", "hauberk-jitter-stack",
         "hauberk-needed-functions", "hauberk-pointers-claims"});
  After(&TwoAddressInstructionPassID, {"hauberk-returns-keep-window"});
  // Registers are allocated, and no copy moves past a call any more.
  bool Optimises = Config->getOptLevel() != CodeGenOptLevel::None;
  if (!Optimises)
    After(&FixupStatepointCallerSavedID, {"hauberk-baseline-ties"});
  After(Optimises ? &PostRAMachineSinkingID : &FixupStatepointCallerSavedID,
        {"hauberk-returns-reserve-window", "hauberk-pointers-hold",
         "hauberk-pointers-switches"});
  // The last pass before frame lowering.
  After(Optimises ? &ShrinkWrapID : &FixupStatepointCallerSavedID,
        {"hauberk-cookies-frame-address", "hauberk-returns-plan"});
  After(&PrologEpilogCodeInserterID,
        {"hauberk-returns-emit", "hauberk-baseline-probes", "hauberk-records"});
  // Blocks have been merged and placed. Variables' locations, and the unwind
  // rules at the start of each block, have yet to be worked out.
  After(&FuncletLayoutID, {"hauberk-dead-ends", "hauberk-diversify-body"});
  // Nothing can come between a call and its note any more.
  After(&StackMapLivenessID,
        {"hauberk-returns-notes", "hauberk-returns-personality"});
  // Each processor has added its landing pads.
  After(codeGenPass("unpack-mi-bundles").getTypeInfo(),
        {"hauberk-baseline-entry-pad"});
}

static const RegisterTargetPassConfigCallback MachinePasses(addMachinePasses);

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  checkHostVersion();
  return {LLVM_PLUGIN_API_VERSION, "hauberk", "0.1.0", addIRPasses};
}
