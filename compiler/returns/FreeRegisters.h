// The registers that a function may change, and never mentions.

#ifndef HAUBERK_RETURNS_FREEREGISTERS_H
#define HAUBERK_RETURNS_FREEREGISTERS_H

#include "llvm/CodeGen/MachineRegisterInfo.h"

namespace hauberk {

/// Whether the function's calling convention and flags let it change `R`.
inline bool mayClobber(const llvm::MachineFunction &MF, llvm::MCRegister R) {
  const llvm::MachineRegisterInfo &MRI = MF.getRegInfo();
  for (const llvm::MCPhysReg *Saved = MRI.getCalleeSavedRegs(); *Saved; ++Saved)
    if (MRI.getTargetRegisterInfo()->regsOverlap(*Saved, R))
      return false;
  return !MRI.isReserved(R);
}

/// The first `Count` such registers among `Candidates`, or as many as there
/// are.
inline llvm::SmallVector<llvm::MCRegister, 2>
freeRegisters(const llvm::MachineFunction &MF,
              llvm::ArrayRef<llvm::MCRegister> Candidates, size_t Count) {
  llvm::SmallVector<llvm::MCRegister, 2> Free;
  for (llvm::MCRegister R : Candidates)
    if (Free.size() < Count && mayClobber(MF, R) &&
        !MF.getRegInfo().isPhysRegUsed(R, /*SkipRegMaskTest=*/true))
      Free.push_back(R);
  return Free;
}

} // namespace hauberk

#endif
