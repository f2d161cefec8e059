// Writes the planned steps as machine code. docs/formats.md lists them.

#include "returns/Commit.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;

#define DEBUG_TYPE "hauberk-returns"
ALWAYS_ENABLED_STATISTIC(NumCommits, "Places that commit a return address");
ALWAYS_ENABLED_STATISTIC(NumWindowChecks, "Places that check it by the window");
ALWAYS_ENABLED_STATISTIC(NumHeldExits, "Exits that compare it with a register");

namespace {

class Emitter {
public:
  Emitter(MachineFunction &MF, const Plan &P, bool Recover)
      : MF(MF), P(P), CPU(Processor::of(MF)), R(CPU.registers()),
        Recover(Recover), Fail(Recover, P.HasFramePointer),
        Writer(MF, P, Fail) {}
  void run();

private:
  void chooseHolders();
  MCRegister intactLink() const;
  void startHolding();
  void compareAtExit(const HeldExit &E);
  MCRegister scratchInFrame() const {
    return is_contained(Holders, R.Tag) ? R.Scratch : R.Tag;
  }
  /// Where the held words are at the entry and the exits, and inside the frame.
  std::array<Home, 2> outside() const {
    return {CPU.returnAddress(), Home::in(R.FramePointer)};
  }
  std::array<Home, 2> inside(const Site &S) const {
    return {S.Slot, Home::at(R.FramePointer)};
  }
  MCRegister readHolder(const Cursor &Code, MCRegister Holder,
                        MCRegister Scratch);
  void hold(const Cursor &Code, ArrayRef<Home> Words);
  void compareHolders(Cursor &Code, ArrayRef<Home> Words, MCRegister Scratch,
                      Failures::Place Where);
  void clearHolder(MachineBasicBlock &B);
  void commit(const Site &S);
  void check(const Site &S);
  void branchOnHolder(Cursor &Code, MachineBasicBlock &Target, bool IfZero);

  MachineFunction &MF;
  const Plan &P;
  const Processor &CPU;
  const Registers &R;
  const bool Recover;
  const MCRegister Link = intactLink();
  Failures Fail;
  WindowWriter Writer;
  /// Of the return address, and then of the frame pointer if there is one.
  SmallVector<MCRegister, 2> Holders;
};

} // namespace

/// Tells later passes where `Holder` now carries a value between blocks.
static void addLiveIns(MachineFunction &MF, MCRegister Holder) {
  const TargetRegisterInfo *TRI = MF.getSubtarget().getRegisterInfo();
  BitVector Writes(MF.getNumBlockIDs()), Done(MF.getNumBlockIDs());
  SmallVector<MachineBasicBlock *> Work;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : B) {
      PhysRegInfo Use = AnalyzePhysRegInBundle(MI, Holder, TRI);
      if (Use.Read && !MI.isDebugInstr())
        Work.push_back(&B);
      if (Use.Defined || Use.Clobbered) {
        Writes.set(B.getNumber());
        break;
      }
    }
  while (!Work.empty()) {
    MachineBasicBlock *B = Work.pop_back_val();
    if (Done[B->getNumber()])
      continue;
    Done.set(B->getNumber());
    B->addLiveIn(Holder);
    B->sortUniqueLiveIns();
    for (MachineBasicBlock *Previous : B->predecessors())
      if (!Writes[Previous->getNumber()])
        Work.push_back(Previous);
  }
}

void Emitter::chooseHolders() {
  // The markers have done their work, and would make their results look used.
  for (const Site &S : concat<const Site>(P.Commits, P.Checks))
    for (MachineOperand &Result : S.Marker->all_defs())
      Result.setReg(Register());
  Holders = freeRegisters(MF, R.Volatile, P.SpareHolders.size());
  append_range(Holders, drop_begin(P.SpareHolders, Holders.size()));
  assert(Holders.size() == 1U + P.CoversFramePointer && "a word has no holder");
}

/// The link register, if there is one and the prologue makes no call.
MCRegister Emitter::intactLink() const {
  auto IsProloguesCall = [](const MachineInstr &MI) {
    return MI.isCall() && MI.getFlag(MachineInstr::FrameSetup);
  };
  return R.Link && none_of(MF,
                           [&](const MachineBasicBlock &B) {
                             return any_of(B, IsProloguesCall);
                           })
             ? R.Link
             : MCRegister();
}

void Emitter::startHolding() {
  // The flag keeps debuggers' breakpoints on the function behind this.
  Cursor Code =
      P.Start ? Cursor(*P.Start) : Cursor(MF.front(), MF.front().begin());
  Code.Flags = MachineInstr::FrameSetup;
  if (P.Start && !Link)
    return hold(Code, CPU.slotAt(*P.Start).value_or(CPU.returnAddress()));
  hold(Code, outside());
}

/// The scratch register may be the first holder, which is done with by then.
void Emitter::compareAtExit(const HeldExit &E) {
  Cursor Code(*E.Exit);
  if (std::optional<Home> Slot = R.Link ? CPU.slotAt(*E.Exit) : std::nullopt)
    return compareHolders(Code, *Slot, E.Scratch, Failures::InFrame);
  assert(E.Exit->isReturn() && "frame lowering has replaced an exit");
  compareHolders(Code, outside(), E.Scratch, Failures::AtExit);
}

MCRegister Emitter::readHolder(const Cursor &Code, MCRegister Holder,
                               MCRegister Scratch) {
  if (!is_contained(R.Vector, Holder))
    return Holder;
  CPU.load(Code, Scratch, Home::in(Holder));
  return Scratch;
}

void Emitter::hold(const Cursor &Code, ArrayRef<Home> Words) {
  for (auto [Holder, Word] : zip_first(Holders, Words))
    CPU.load(Code, Holder, Word);
}

void Emitter::compareHolders(Cursor &Code, ArrayRef<Home> Words,
                             MCRegister Scratch, Failures::Place Where) {
  for (auto [Holder, Word] : zip_first(Holders, Words))
    Fail.failUnlessEqual(Code, Word, readHolder(Code, Holder, Scratch), Where);
}

void Emitter::clearHolder(MachineBasicBlock &B) {
  auto At = B.getFirstTerminator();
  bool FlagsAreDead =
      B.computeRegisterLiveness(MF.getSubtarget().getRegisterInfo(), R.Flags,
                                At) == MachineBasicBlock::LQR_Dead;
  CPU.clear({B, At, B.findPrevDebugLoc(At)}, Holders[0], !FlagsAreDead);
}

void Emitter::branchOnHolder(Cursor &Code, MachineBasicBlock &Target,
                             bool IfZero) {
  branch(Code, Target, {1, 2}, [&](const Cursor &At, MachineBasicBlock &To) {
    CPU.jumpOnZero(At, readHolder(At, Holders[0], scratchInFrame()), IfZero,
                   To);
  });
}

/// A site's code goes ahead of its marker, wherever splitting has moved that.
void Emitter::commit(const Site &S) {
  assert(!(S.Conditional && Holders.empty()) &&
         "no holder tells the paths apart");
  Cursor Code(*S.Marker);
  if (Holders.empty())
    Code.Flags = MachineInstr::FrameSetup;
  if (S.Conditional)
    branchOnHolder(Code, openBlock(Code), /*IfZero=*/true);
  Writer.commit(
      Code, S.Slot, Holders.empty() ? Link : Holders[0], [&](Cursor &At) {
        compareHolders(At, inside(S), scratchInFrame(), Failures::InFrame);
      });
}

void Emitter::check(const Site &S) {
  Cursor Code(*S.Marker);
  if (S.Conditional && R.Link) {
    Cursor Aside = detour(openBlock(Code), Code.Location);
    branchOnHolder(Code, *Aside.Block, /*IfZero=*/false);
    compareHolders(Aside, inside(S), scratchInFrame(), Failures::InFrame);
  } else if (S.Conditional) {
    branchOnHolder(Code, openBlock(Code), /*IfZero=*/false);
  }
  Writer.check(Code, S.Slot);
  if (S.HoldsAfterwards)
    hold(Code, inside(S));
}

void Emitter::run() {
  // A call that does not come back must not seem to run on into a report, from
  // which the function goes on.
  for (MachineBasicBlock &B : MF)
    if (Recover && B.succ_empty() && !B.isReturnBlock())
      CPU.trap(B);

  if (!P.CommitsThroughout) {
    chooseHolders();
    startHolding();
  }
  // These know their blocks, so they come before any splitting.
  for (MachineBasicBlock *B : P.Clears)
    clearHolder(*B);

  int FirstNewBlock = int(MF.getNumBlockIDs());
  for (const Site &S : P.Commits)
    commit(S);
  for (const Site &S : P.Checks)
    check(S);
  for (const HeldExit &E : P.HeldExits)
    compareAtExit(E);
  NumCommits += P.Commits.size();
  NumWindowChecks += P.Checks.size();
  NumHeldExits += P.HeldExits.size();

  for (const Site &S : concat<const Site>(P.Commits, P.Checks))
    S.Marker->eraseFromParent();
  // The steps have no loop, so one pass from the last block finds all.
  for (MachineBasicBlock *B : post_order(&MF))
    if (B->getNumber() >= FirstNewBlock)
      recomputeLiveIns(*B);
  for (MCRegister Holder : Holders)
    addLiveIns(MF, Holder);
  if (Link) {
    MF.getRegInfo().clearKillFlags(Link);
    addLiveIns(MF, Link);
  }
}

/// With no store the function cannot change its return address, and with no
/// loop another thread has no more time to than between any check and its
/// return.
static bool cannotWrite(MachineFunction &MF) {
  for (auto Group = scc_begin(&MF); !Group.isAtEnd(); ++Group)
    if (Group.hasCycle())
      return false;
  const Processor &CPU = Processor::of(MF);
  return all_of(MF, [&](const MachineBasicBlock &B) {
    return all_of(B, [&](const MachineInstr &MI) {
      return MI.isReturn() || MI.isMetaInstruction() ||
             !(MI.mayStore() || MI.isCall() || MI.isInlineAsm() ||
               MI.hasUnmodeledSideEffects() || CPU.hidesRegisterUse(MI));
    });
  });
}

static bool emitPlan(MachineFunction &MF, Settings S, CurrentPlan &Current) {
  if (!(S.Requested & Returns))
    return false;
  Plan &P = Current.Value;
  bool Recover = S.recovers(Returns);
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  // No single operand reaches across such a frame.
  if (!P.Commits.empty() && !isUInt<31>(Frame.getStackSize()))
    P = refuse(MF, "the function has a frame of 2 GiB or more");
  const Processor &CPU = Processor::of(MF);
  if (!P.Commits.empty()) {
    P.SlotToArea = CPU.finishArea(MF);
    reserve(MF, CPU.registers().Older);
    reserve(MF, CPU.registers().Newest);
  }
  for (MCRegister Each : Current.Kept)
    reserve(MF, Each);
  for (Site &Each : concat<Site>(P.Commits, P.Checks))
    Each.Slot = CPU.slotAt(*Each.Marker).value_or(Each.Slot);
  // An address that stays in the link register needs no step.
  bool IsStored = !P.Start || CPU.slotAt(*P.Start);
  P.Unwind.Shape = findShape(MF, P, Recover);
  if (P.Method == METHOD_REGISTER && cannotWrite(MF))
    P.Method = METHOD_NO_WRITE;
  else if (IsStored && (!P.Commits.empty() || !P.HeldExits.empty()))
    Emitter(MF, P, Recover).run();
  if (P.Start) {
    P.Start->eraseFromParent();
    for (const HeldExit &Each : P.HeldExits)
      Each.Exit->eraseFromParent();
  }
  S.Method = P.Method;
  S.CoversFramePointer = P.CoversFramePointer
                             ? P.Method != METHOD_NO_WRITE
                             : P.HasFramePointer && !P.Commits.empty() &&
                                   (P.Chains || !hasUnknownDepth(MF));
  S.LacksWindow = P.LacksWindow;
  S.attachTo(MF.getFunction());
  return true;
}

static const MachineStep<emitPlan, CurrentPlan>
    EmitStep("hauberk-returns-emit");
