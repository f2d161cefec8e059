// Code generation still uses the legacy pass manager.

#ifndef HAUBERK_COMMON_MODULESTEP_H
#define HAUBERK_COMMON_MODULESTEP_H

#include "llvm/Pass.h"

namespace hauberk {

/// A pass that calls `Run`, which tells whether it changed the module.
template <bool (*Run)(llvm::Module &)>
class ModuleStep : public llvm::ModulePass {
public:
  static inline char ID;
  explicit ModuleStep(const char *Name) : ModulePass(ID), Name(Name) {}

  llvm::StringRef getPassName() const override { return Name; }
  bool runOnModule(llvm::Module &M) override { return Run(M); }

private:
  const char *Name;
};

} // namespace hauberk

#endif
