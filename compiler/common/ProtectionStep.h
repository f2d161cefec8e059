// A machine pass that belongs to some of the protections.

#ifndef HAUBERK_COMMON_PROTECTIONSTEP_H
#define HAUBERK_COMMON_PROTECTIONSTEP_H

#include "common/Settings.h"

#include "llvm/CodeGen/MachineFunctionPass.h"

namespace hauberk {

/// Calls `Run` for each function that has any of the protections. It tells
/// whether it changed the function.
template <Protections AnyOf, bool (*Run)(llvm::MachineFunction &)>
class ProtectionStep : public llvm::MachineFunctionPass {
public:
  static inline char ID;
  explicit ProtectionStep(const char *Name)
      : MachineFunctionPass(ID), Name(Name) {}

  llvm::StringRef getPassName() const override { return Name; }
  bool runOnMachineFunction(llvm::MachineFunction &MF) override {
    Settings S = Settings::of(MF.getFunction()).value_or(Settings());
    return (S.applied() & AnyOf) && Run(MF);
  }

private:
  const char *Name;
};

} // namespace hauberk

#endif
