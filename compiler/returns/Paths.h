// Decides where in a function its return address is held in a register, and
// where it is signed.
//
// A register is out of the intruder's reach and costs next to nothing, but any
// callee may spill or clobber it. A tag survives calls, and costs two runs of
// AES. So a function starts by holding, and signs only once a call has become
// certain. It then stays signed until its frame ends: no invocation signs or
// checks twice, and one that calls nothing does neither.
//
//             entry  Held
//             /   \                        int get(table *t, int key) {
//            |    grow(t)  signs             if (t->full) grow(t);
//             \   /        clears holder     if (key < 0) key = fix(key);
//             join  Either                   return t->slot[key];
//             /   \                        }
//            |    fix(key)  signs if holder is not 0
//             \   /         clears holder
//             exit  Either: checks the tag if holder is 0, else compares
//
// Where a signed path joins one that still holds, the holder itself tells them
// apart at run time, so no guess about branch frequencies is needed. The flag
// never touches memory.
//
// A path that ends in a throw signs too, since the unwinder will use the return
// address. It checks nothing: the personality routine does.

#ifndef HAUBERK_RETURNS_PATHS_H
#define HAUBERK_RETURNS_PATHS_H

#include "llvm/ADT/BitVector.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace hauberk {

/// A set of the states that some path arrives in.
enum class State : uint8_t { Unreached, Held, Signed, Either };

/// Whether a register may lose its value or reach memory here, or a call's
/// set-up starts, after which it is too late to sign.
bool endsHolding(const llvm::MachineInstr &MI);

class Paths {
public:
  /// Undoes shrink-wrapping if a block that must sign would have no frame.
  explicit Paths(llvm::MachineFunction &MF);

  /// An exit is a return, a tail call, or a call that may unwind.
  bool hasExit() const { return ReachesExit.any(); }
  bool returns() const { return ReachesReturn.any(); }

  /// Gives up holding: signs at the entry and checks at each exit.
  void signThroughout();

  /// The state at the top of a block; Unreached where no exit can follow.
  State before(const llvm::MachineBasicBlock &B) const {
    return Before[B.getNumber()];
  }
  /// The state once the block has signed, if it does.
  State inside(const llvm::MachineBasicBlock &B) const;

  bool signs(const llvm::MachineBasicBlock &B) const {
    return inside(B) == State::Signed && before(B) != State::Signed;
  }
  /// Whether the block checks the tag, ahead of the epilogue.
  bool checks(const llvm::MachineBasicBlock &B) const;
  bool clearsHolder(const llvm::MachineBasicBlock &B) const;

private:
  unsigned countSigns() const;
  void findFrame();
  void dropShrinkWrapping();
  bool endsFrame(const llvm::MachineBasicBlock &B) const;
  llvm::BitVector
  reaching(llvm::function_ref<bool(const llvm::MachineBasicBlock &)> IsGoal,
           const llvm::BitVector &Avoided) const;
  llvm::BitVector withTheirLoops(llvm::BitVector Blocks) const;
  void signAheadOf(const llvm::BitVector &Blocks);
  void findStates();

  llvm::MachineFunction &MF;
  const llvm::MachineBasicBlock *Restore = nullptr;
  // By block number.
  llvm::BitVector ReachesExit, ReachesReturn, InFrame, MustSign;
  std::vector<State> Before;
};

} // namespace hauberk

#endif
