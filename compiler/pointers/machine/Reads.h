// Where the value comes from that an instruction reads, once registers are
// allocated.

#ifndef HAUBERK_POINTERS_MACHINE_READS_H
#define HAUBERK_POINTERS_MACHINE_READS_H

#include "target/Target.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

namespace hauberk::pointers {

/// A whole register, or a spill slot as Register::index2StackSlot() has it.
using Location = llvm::Register;

/// An instruction and a location that it reads or writes. A write by no
/// instruction is the function's entry.
using Access = std::pair<llvm::MachineInstr *, Location>;

/// The ways that lead to a read.
struct Ways {
  llvm::SmallSetVector<llvm::MachineInstr *, 4> Writers;
  /// Those on the way from a writer, whose callees may save a register.
  llvm::SmallSetVector<llvm::MachineInstr *, 4> Calls;
  /// Whether one of those is left by an exception.
  bool Unwinds = false;
};

class Reads {
public:
  explicit Reads(llvm::MachineFunction &MF);

  Location whole(llvm::Register R) const;
  /// Whether the callee may put registers in memory that it does not change.
  bool isCall(const llvm::MachineInstr &MI) const;
  /// Its explicit inputs, apart from reserved registers.
  llvm::SmallVector<Location, 3> inputsOf(const llvm::MachineInstr &MI) const;
  /// What it copies whole, if it is a copy, a spill or a reload.
  Location copiedBy(const llvm::MachineInstr &MI) const;

  bool isConstant(const llvm::MachineInstr &MI) const;

  Ways waysTo(Access Read) const;
  /// An instruction that makes the value anew, if that is one constant on all
  /// ways.
  llvm::MachineInstr *constantAt(Access Read) const;

private:
  bool writes(const llvm::MachineInstr &MI, Location Where) const;

  llvm::MachineFunction &MF;
  const Processor &CPU;
  const llvm::TargetInstrInfo &TII;
  const llvm::TargetRegisterInfo &TRI;
};

} // namespace hauberk::pointers

#endif
