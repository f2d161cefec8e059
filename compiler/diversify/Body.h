// The steps that vary one function's machine code.

#ifndef HAUBERK_DIVERSIFY_BODY_H
#define HAUBERK_DIVERSIFY_BODY_H

#include "common/Random.h"

#include "llvm/CodeGen/MachineFunction.h"

namespace hauberk::diversify {

enum class Purpose : uint8_t { Place, Body };

/// A keyed hash of the function's name, so one function's choices tell nothing
/// of another's. Empty if the function is not to be diversified.
std::optional<uint64_t> digest(const llvm::Function &F, Purpose For);

/// How often a block runs.
enum class Heat : uint8_t {
  Rare,
  Usual,
  /// In a loop, by the compiler's guess.
  Looping,
  /// Where the program spends its time, by a profile.
  Hot,
};

using HeatMap = llvm::DenseMap<const llvm::MachineBasicBlock *, Heat>;

void shuffleBlocks(llvm::MachineFunction &MF, const HeatMap &Heats,
                   Random &Dice);
void insertFillers(llvm::MachineFunction &MF, const HeatMap &Heats,
                   Random &Dice);

} // namespace hauberk::diversify

#endif
