// The x86-64 instructions that `diversify` inserts or re-encodes.

#ifndef HAUBERK_DIVERSIFY_X86FILLERS_H
#define HAUBERK_DIVERSIFY_X86FILLERS_H

#include "diversify/Random.h"

#include "llvm/CodeGen/MachineInstr.h"

namespace hauberk::diversify {

/// What a filler may overwrite. By default that is nothing.
struct Scratch {
  /// A bit for each register that a call may change.
  unsigned Registers = 0;
  bool Flags = false;

  /// Turns what is dead after an instruction into what is dead before it. It
  /// trusts no list of live registers: only one that the same block is about to
  /// overwrite is dead.
  void stepBackOver(const llvm::MachineInstr &MI);
};

/// Whether its bytes, or what it reads, are more than its operands say.
bool isOpaque(const llvm::MachineInstr &MI);

/// Whether the instruction has to stay right behind what precedes it.
bool clingsToPrevious(const llvm::MachineInstr &MI);

/// A guess, in bytes: LLVM knows the size only once it has been emitted.
unsigned estimateSize(const llvm::MachineInstr &MI);

/// Inserts one random instruction that has no effect.
void insertFiller(llvm::MachineInstr &Before, Scratch Dead, Random &Dice);

/// Most operations on two registers have two encodings; this takes the other.
void reencode(llvm::MachineInstr &MI);

} // namespace hauberk::diversify

#endif
