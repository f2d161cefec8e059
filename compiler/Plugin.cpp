// The plugin's entry: hooks the passes into clang's and lld's pipelines. The
// parts that work on the syntax tree register themselves with clang.

#include "baseline/Probes.h"
#include "common/DeadEnds.h"
#include "common/Dispatch.h"
#include "common/Inlining.h"
#include "common/LinkGuard.h"
#include "common/Mark.h"
#include "common/Options.h"
#include "common/Record.h"
#include "cookies/Passes.h"
#include "diversify/Passes.h"
#include "jitter/Passes.h"
#include "library/Models.h"
#include "pointers/Passes.h"
#include "pointers/graph/Emit.h"
#include "returns/Passes.h"
#include "zero/Passes.h"

#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

#include <dlfcn.h>

using namespace llvm;
using namespace hauberk;

/// The machine passes find X86's opcodes and hooks by name and position, which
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

static void addIRPasses(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback([](ModulePassManager &MPM,
                                        OptimizationLevel Level) {
    MPM.addPass(MarkPass());
    MPM.addPass(cookies::LevelPass());
    MPM.addPass(cookies::KeepApartPass());
    MPM.addPass(KeepWeakerOutPass());
    MPM.addPass(library::AttachPass());
    MPM.addPass(jitter::AllocatorsPass());
    MPM.addPass(AddDispatchersPass());
    MPM.addPass(zero::PlacePass());
    MPM.addPass(pointers::InstrumentPass());
    MPM.addPass(zero::ProvePass(Level == OptimizationLevel::O0 && !options::Lint
                                    ? zero::Stage::Unoptimised
                                    : zero::Stage::Source));
    MPM.addPass(zero::LintPass());
    MPM.addPass(UseDispatchersPass());
    if (Level != OptimizationLevel::O0)
      MPM.addPass(createModuleToFunctionPassAdaptor(pointers::SimplifyPass()));
  });
  PB.registerPeepholeEPCallback(
      [](FunctionPassManager &FPM, OptimizationLevel) {
        FPM.addPass(BypassDispatchersPass());
        FPM.addPass(pointers::SimplifyPass());
      });
  PB.registerPipelineEarlySimplificationEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel, ThinOrFullLTOPhase Phase) {
        // While the functions that ThinLTO has imported are there.
        if (Phase == ThinOrFullLTOPhase::ThinLTOPostLink) {
          MPM.addPass(cookies::KeepApartPass());
          MPM.addPass(KeepWeakerOutPass());
          MPM.addPass(zero::ProvePass(zero::Stage::Linked));
        }
      });
  PB.registerOptimizerEarlyEPCallback([](ModulePassManager &MPM,
                                         OptimizationLevel Level,
                                         ThinOrFullLTOPhase Phase) {
    MPM.addPass(pointers::CoroutinePass());
    bool Optimises = Level != OptimizationLevel::O0;
    if (Optimises)
      MPM.addPass(zero::ProvePass(zero::Stage::Optimised));
    MPM.addPass(zero::LowerPass(Optimises &&
                                (Phase == ThinOrFullLTOPhase::ThinLTOPreLink ||
                                 Phase == ThinOrFullLTOPhase::FullLTOPreLink)));
  });
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(cookies::KeepApartPass());
        MPM.addPass(KeepWeakerOutPass());
        MPM.addPass(zero::ProvePass(zero::Stage::Linked));
      });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel) {
        MPM.addPass(zero::ProvePass(zero::Stage::Optimised));
        MPM.addPass(zero::LowerPass(/*AwaitsLink=*/false));
      });
  // Again, for the functions that instrumentation and optimisation add.
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase) {
        MPM.addPass(MarkPass());
        MPM.addPass(cookies::LevelPass());
        if (Level == OptimizationLevel::O0)
          MPM.addPass(pointers::CoroutinePass());
        MPM.addPass(pointers::GraphPass());
      });
}

static void addMachinePasses(TargetMachine &Target, legacy::PassManagerBase &PM,
                             TargetPassConfig *Config) {
  PM.add(createLinkGuardRemoval());
  PM.add(zero::createLowering());
  PM.add(pointers::createLowering());
  PM.add(jitter::createHeapPass());
  PM.add(cookies::createChoice());
  PM.add(diversify::createFunctionOrder());
  Config->insertPass(PassRegistry::getPassRegistry()
                         ->getPassInfo(StringRef("safe-stack"))
                         ->getTypeInfo(),
                     cookies::createChecks(Target));
  Config->insertPass(&FinalizeISelID, cookies::createLayout());
  Config->insertPass(&FinalizeISelID, jitter::createStackPass());
  Config->insertPass(&FinalizeISelID, createNeededFunctionsPass());
  auto Outcome = std::make_shared<ReturnsOutcome>();
  addReturnsPasses(PM, *Config, Outcome);
  Config->insertPass(&PrologEpilogCodeInserterID, createProbesPass());
  Config->insertPass(&PrologEpilogCodeInserterID, createRecordPass(Outcome));
  Config->insertPass(&FuncletLayoutID, createDeadEndsPass());
  Config->insertPass(&FuncletLayoutID, diversify::createBodyPass());
}

static const RegisterTargetPassConfigCallback MachinePasses(addMachinePasses);

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  checkHostVersion();
  return {LLVM_PLUGIN_API_VERSION, "hauberk", "0.1.0", addIRPasses};
}
