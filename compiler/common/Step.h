// A *step* is a function that runs as a pass. Its file registers it under a
// name, by which Plugin.cpp puts it in order, and `opt` or `llc` runs it alone.

#ifndef HAUBERK_COMMON_STEP_H
#define HAUBERK_COMMON_STEP_H

#include "common/Settings.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace hauberk {

/// How to add each step to one of the optimiser's pass managers.
template <typename Manager> llvm::StringMap<void (*)(Manager &)> &stepsOf() {
  static llvm::StringMap<void (*)(Manager &)> Steps;
  return Steps;
}

/// Registers a pass of the optimiser.
template <typename Pass, typename Manager>
struct OptimiserPass : llvm::PassInfoMixin<Pass> {
  static inline llvm::StringRef Name;
  static llvm::StringRef name() { return Name; }
  static void registerAs(llvm::StringRef Given) {
    stepsOf<Manager>()[Name = Given] = [](Manager &PM) { PM.addPass(Pass()); };
  }

private:
  OptimiserPass() = default;
  friend Pass;
};

/// Registers a pass of code generation, which has the legacy pass manager.
template <typename Pass> struct CodeGenStep : llvm::RegisterPass<Pass> {
  explicit CodeGenStep(llvm::StringRef Name)
      : llvm::RegisterPass<Pass>(Name, Name) {}
};

/// `Run` tells whether it changed the module. It is a pass of both managers,
/// and is left out once an error has been reported.
template <bool (*Run)(llvm::Module &)> class ModuleStep {
  static bool changes(llvm::Module &M) {
    return !M.getContext().getDiagHandlerPtr()->HasErrors && Run(M);
  }
  struct Legacy : llvm::ModulePass {
    static inline char ID;
    Legacy() : ModulePass(ID) {}
    bool runOnModule(llvm::Module &M) override { return changes(M); }
  };
  struct Pass : OptimiserPass<Pass, llvm::ModulePassManager> {
    llvm::PreservedAnalyses run(llvm::Module &M,
                                llvm::ModuleAnalysisManager &) {
      return changes(M) ? llvm::PreservedAnalyses::none()
                        : llvm::PreservedAnalyses::all();
    }
    static bool isRequired() { return true; }
  };
  CodeGenStep<Legacy> Entry;

public:
  explicit ModuleStep(llvm::StringRef Name) : Entry(Name) {
    Pass::registerAs(Name);
  }
};

/// An optimisation of one function, which LLVM may skip.
template <auto Run> struct FunctionStep {
  struct Pass : OptimiserPass<Pass, llvm::FunctionPassManager> {
    llvm::PreservedAnalyses run(llvm::Function &F,
                                llvm::FunctionAnalysisManager &Analyses) {
      return Run(F, Analyses);
    }
  };
  explicit FunctionStep(llvm::StringRef Name) { Pass::registerAs(Name); }
};

template <auto Run, typename... Needs>
struct MachinePass : llvm::MachineFunctionPass {
  static inline char ID;
  MachinePass() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(llvm::AnalysisUsage &AU) const override {
    (AU.addRequired<Needs>(), ...);
    MachineFunctionPass::getAnalysisUsage(AU);
  }
  bool runOnMachineFunction(llvm::MachineFunction &MF) override {
    const Settings S = Settings::of(MF.getFunction());
    bool Changed = Run(MF, S, getAnalysis<Needs>()...);
    if (Changed && S.Verify)
      MF.verify(nullptr, getPassName().str().c_str(), &llvm::errs());
    return Changed;
  }
};

/// `Run` takes a machine function, its settings, and the analyses that it
/// needs. It tells whether it changed the function.
template <auto Run, typename... Needs>
using MachineStep = CodeGenStep<MachinePass<Run, Needs...>>;

} // namespace hauberk

#endif
