// LLVM does not install the enums of its targets, so opcodes and registers are
// looked up by name.

#ifndef HAUBERK_TARGET_NAMES_H
#define HAUBERK_TARGET_NAMES_H

#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"

// Each use looks its number up the first time that it is reached, in the
// names() that are in scope.
#define LOOK_UP(Function, Name)                                                \
  [] {                                                                         \
    static const auto Number = names().Function(Name);                         \
    return Number;                                                             \
  }()
#define OPCODE(Name) LOOK_UP(opcode, Name)
#define REGISTER(Name) LOOK_UP(reg, Name)

namespace hauberk {

class Names {
public:
  explicit Names(llvm::StringRef Architecture);

  unsigned opcode(const std::string &Name) const;
  llvm::MCRegister reg(const std::string &Name) const;
  /// Takes names with blanks between them.
  llvm::SmallVector<llvm::MCRegister> registers(llvm::StringRef All) const;
  llvm::StringRef of(const llvm::MachineInstr &MI) const {
    return Instructions->getName(MI.getOpcode());
  }

private:
  const llvm::MCInstrInfo *Instructions;
  const llvm::MCRegisterInfo *Registers;
};

} // namespace hauberk

#endif
