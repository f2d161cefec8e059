// Hands a writer to the assembly printer.

#ifndef HAUBERK_COMMON_PRINTERHOOK_H
#define HAUBERK_COMMON_PRINTERHOOK_H

#include "common/Step.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManagers.h"

namespace hauberk {

/// The printer is made after the plugin's hook has run, so it is looked for
/// later, among the passes that run beside this one. The writer is made from
/// the printer, and from the analyses that it needs.
template <typename Writer, typename... Needs>
class PrinterHook : public llvm::MachineFunctionPass {
public:
  static inline char ID;
  PrinterHook() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(llvm::AnalysisUsage &AU) const override {
    (AU.addRequired<Needs>(), ...);
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(llvm::MachineFunction &MF) override {
    if (std::exchange(IsDone, true))
      return false;
    auto &Manager =
        static_cast<llvm::FPPassManager &>(getResolver()->getPMDataManager());
    for (unsigned I = 0; I < Manager.getNumContainedPasses(); ++I)
      if (auto *Printer =
              dynamic_cast<llvm::AsmPrinter *>(Manager.getContainedPass(I))) {
        Printer->addAsmPrinterHandler(
            std::make_unique<Writer>(*Printer, getAnalysis<Needs>()...));
        return false;
      }
    if (llvm::TargetPassConfig::willCompleteCodeGenPipeline())
      MF.getFunction().getContext().emitError(
          "hauberk: an option has added a pass over the whole module to code "
          "generation, which leaves the protections incomplete; remove it");
    return false;
  }

private:
  bool IsDone = false;
};

} // namespace hauberk

#endif
