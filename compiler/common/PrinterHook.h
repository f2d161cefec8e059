// Hands a writer to the assembly printer.

#ifndef HAUBERK_COMMON_PRINTERHOOK_H
#define HAUBERK_COMMON_PRINTERHOOK_H

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/IR/LegacyPassManagers.h"

namespace hauberk {

/// The printer is made after the plugin's hook has run, so it is looked for
/// later, among the passes that run beside this one. The writer reads what the
/// earlier passes leave in `Shared`.
template <typename Writer, typename State>
class PrinterHook : public llvm::MachineFunctionPass {
public:
  static inline char ID;
  PrinterHook(const char *Name, std::shared_ptr<const State> Shared)
      : MachineFunctionPass(ID), Name(Name), Shared(std::move(Shared)) {}

  llvm::StringRef getPassName() const override { return Name; }

  void getAnalysisUsage(llvm::AnalysisUsage &AU) const override {
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(llvm::MachineFunction &) override {
    if (!Shared)
      return false;
    auto &Manager =
        static_cast<llvm::FPPassManager &>(getResolver()->getPMDataManager());
    for (unsigned I = 0; I < Manager.getNumContainedPasses(); ++I)
      if (auto *Printer =
              dynamic_cast<llvm::AsmPrinter *>(Manager.getContainedPass(I)))
        Printer->addAsmPrinterHandler(
            std::make_unique<Writer>(*Printer, Shared));
    Shared.reset();
    return false;
  }

private:
  const char *Name;
  std::shared_ptr<const State> Shared;
};

} // namespace hauberk

#endif
