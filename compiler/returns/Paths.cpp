#include "returns/Paths.h"

#include "returns/Unwinding.h"
#include "target/Target.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace hauberk;

/// Each place that commits costs about 35 bytes. Past this many, a function
/// commits earlier and in fewer places.
static constexpr unsigned CommitLimit = 16;

bool hauberk::endsHolding(const MachineInstr &MI) {
  if (MI.isReturn())
    return false;
  const Processor &CPU = Processor::of(*MI.getMF());
  // Inline assembly may call, or switch stacks, whatever its constraints say.
  // The runtime's routines keep to theirs.
  if (MI.isInlineAsm()) {
    StringRef Text = MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName();
    return !Text.empty() && !CPU.ownAssembly(MI);
  }
  return MI.isCall() || MI.isEHLabel() || CPU.hidesRegisterUse(MI) ||
         MI.getMF()->getSubtarget().getInstrInfo()->isFrameSetup(MI);
}

static bool isReturn(const MachineBasicBlock &B) { return B.isReturnBlock(); }

static bool isExit(const MachineBasicBlock &B) {
  return isReturn(B) || any_of(B, mayUnwind);
}

Paths::Paths(MachineFunction &MF) : MF(MF) {
  BitVector Calls(MF.getNumBlockIDs());
  ReachesReturn = reaching(isReturn, Calls);
  ReachesExit = canCheckUnwinding(MF) ? reaching(isExit, Calls) : ReachesReturn;
  for (const MachineBasicBlock &B : MF)
    if (ReachesExit[B.getNumber()] && any_of(B, endsHolding))
      Calls.set(B.getNumber());

  findFrame();
  if (Calls.test(InFrame)) // any outside it
    dropShrinkWrapping();

  commitAheadOf(Calls);
  if (countCommits() > CommitLimit)
    commitAheadOf(withTheirLoops(Calls));
  if (countCommits() > CommitLimit)
    commitAheadOf(InFrame);
}

void Paths::commitThroughout() {
  dropShrinkWrapping();
  commitAheadOf(InFrame);
}

void Paths::findFrame() {
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  if (Frame.getSavePoints().size() != 1 ||
      Frame.getRestorePoints().size() != 1) {
    dropShrinkWrapping();
    return;
  }
  Restore = Frame.getRestorePoints().begin()->first;
  InFrame.resize(MF.getNumBlockIDs());
  SmallVector<const MachineBasicBlock *> Work{
      Frame.getSavePoints().begin()->first};
  while (!Work.empty()) {
    const MachineBasicBlock *B = Work.pop_back_val();
    if (!InFrame[B->getNumber()] && B != Restore)
      append_range(Work, B->successors());
    InFrame.set(B->getNumber());
  }
}

void Paths::dropShrinkWrapping() {
  MF.getFrameInfo().clearSavePoints();
  MF.getFrameInfo().clearRestorePoints();
  Restore = nullptr;
  InFrame = BitVector(MF.getNumBlockIDs(), true);
}

MachineBasicBlock &Paths::frameStart() const {
  return Restore ? *MF.getFrameInfo().getSavePoints().begin()->first
                 : MF.front();
}

bool Paths::endsFrame(const MachineBasicBlock &B) const {
  return Restore ? &B == Restore : B.isReturnBlock();
}

BitVector Paths::reaching(function_ref<bool(const MachineBasicBlock &)> IsGoal,
                          const BitVector &Avoided) const {
  BitVector Reached(MF.getNumBlockIDs());
  SmallVector<const MachineBasicBlock *> Work;
  for (const MachineBasicBlock &B : MF)
    if (IsGoal(B))
      Work.push_back(&B);
  while (!Work.empty()) {
    const MachineBasicBlock *B = Work.pop_back_val();
    if (Reached[B->getNumber()] || Avoided[B->getNumber()])
      continue;
    Reached.set(B->getNumber());
    append_range(Work, B->predecessors());
  }
  return Reached;
}

BitVector Paths::withTheirLoops(BitVector Blocks) const {
  for (const auto &Loop : make_range(scc_begin(&MF), scc_end(&MF)))
    if (any_of(Loop, [&](auto *B) { return Blocks.test(B->getNumber()); }))
      for (const MachineBasicBlock *B : Loop)
        Blocks.set(B->getNumber());
  return Blocks;
}

/// Commits as soon as there is a frame and every way out leads through
/// `Blocks`.
void Paths::commitAheadOf(const BitVector &Blocks) {
  MustCommit = InFrame;
  MustCommit.reset(reaching(isReturn, Blocks));
  findStates();

  // Blocks that only lead to one place, as error paths do, share its commit.
  auto CanWait = [&](const MachineBasicBlock *B) {
    return B->succ_size() == 1 && commits(*B) && !Blocks[B->getNumber()];
  };
  for (const MachineBasicBlock &Join : MF)
    if (count_if(Join.predecessors(), CanWait) > 1)
      for (const auto *B : make_filter_range(Join.predecessors(), CanWait))
        MustCommit.reset(B->getNumber());
  findStates();
}

void Paths::findStates() {
  Before.assign(MF.getNumBlockIDs(), State::Unreached);
  SmallVector<std::pair<const MachineBasicBlock *, State>> Work{
      {&MF.front(), State::Held}};
  while (!Work.empty()) {
    auto [B, Arriving] = Work.pop_back_val();
    State &Known = Before[B->getNumber()];
    auto Joined = State(to_underlying(Known) | to_underlying(Arriving));
    if (Joined == Known || !ReachesExit[B->getNumber()])
      continue;
    Known = Joined;
    for (const MachineBasicBlock *Next : B->successors())
      Work.push_back({Next, endsFrame(*B) ? State::Held : inside(*B)});
  }
}

State Paths::inside(const MachineBasicBlock &B) const {
  return before(B) != State::Unreached && MustCommit[B.getNumber()]
             ? State::Committed
             : before(B);
}

bool Paths::checks(const MachineBasicBlock &B) const {
  return endsFrame(B) && ReachesReturn[B.getNumber()] &&
         (inside(B) == State::Committed || inside(B) == State::Either);
}

bool Paths::clearsHolder(const MachineBasicBlock &B) const {
  return inside(B) == State::Committed && !endsFrame(B) &&
         any_of(B.successors(), [&](const MachineBasicBlock *Next) {
           return before(*Next) == State::Either;
         });
}

/// Paths that only throw do not count: they must not make the others pay.
unsigned Paths::countCommits() const {
  return count_if(MF, [&](const MachineBasicBlock &B) {
    return commits(B) && ReachesReturn[B.getNumber()];
  });
}
