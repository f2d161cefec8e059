// Writes the planned steps as machine code. docs/formats.md lists them.

#include "returns/Plan.h"
#include "target/Target.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace hauberk;

#define DEBUG_TYPE "hauberk-returns"
ALWAYS_ENABLED_STATISTIC(NumSigns, "Places that sign a return address");
ALWAYS_ENABLED_STATISTIC(NumTagChecks, "Places that check its tag");
ALWAYS_ENABLED_STATISTIC(NumHeldExits, "Exits that compare it with a register");

namespace {

/// Unwinding differs between the two, so they cannot share a failure block.
enum Place : uint8_t { InFrame, AtExit, PlaceCount };

class Emitter {
public:
  Emitter(MachineFunction &MF, const Plan &P, bool Recover)
      : MF(MF), P(P), CPU(Processor::of(MF)), R(CPU.registers()),
        Recover(Recover), WithFramePointer(P.CoversFramePointer) {}
  void run();

private:
  void chooseHolders();
  MCRegister scratchInFrame() const {
    return is_contained(Holders, R.Tag) ? R.Scratch : R.Tag;
  }
  /// Where the held words are at the entry and the exits, and inside the frame.
  std::array<Home, 2> outside() const {
    return {CPU.returnAddress(), Home::in(R.FramePointer)};
  }
  std::array<Home, 2> inside(const Site &S) const {
    return {CPU.loadedBy(*S.Slot), Home::at(R.FramePointer)};
  }
  MCRegister readHolder(Cursor &Code, MCRegister Holder, MCRegister Scratch);
  void hold(const Cursor &Code, ArrayRef<Home> Words);
  void compareHolders(Cursor &Code, ArrayRef<Home> Words, MCRegister Scratch,
                      Place Where);
  void clearHolder(MachineBasicBlock &B);
  void sign(const Site &S);
  void check(const Site &S);
  void checkFramePointer(Cursor &Code, const Home &Slot);
  void computeTag(Cursor &Code, const Home &Slot);
  void skipOnHolder(Cursor &Code, bool IfZero);
  void failUnlessEqual(Cursor &Code, const Home &A, MCRegister B, Place Where);
  MachineBasicBlock &failureBlock(MachineBasicBlock &Rest, Place Where);

  MachineFunction &MF;
  const Plan &P;
  const Processor &CPU;
  const Registers &R;
  const bool Recover, WithFramePointer;
  /// Of the return address, and then of the frame pointer if there is one.
  SmallVector<MCRegister, 2> Holders;
  MachineBasicBlock *SharedFailure[PlaceCount] = {};
};

} // namespace

/// Moves what follows the insertion point into a new next block, and returns a
/// cursor at its top. `Code` is left at the end of a block with no successor.
static Cursor split(Cursor &Code) {
  MachineBasicBlock &Head = *Code.Block;
  MachineFunction &MF = *Head.getParent();
  MachineBasicBlock &Tail = *MF.CreateMachineBasicBlock(Head.getBasicBlock());
  MF.insert(std::next(Head.getIterator()), &Tail);
  Tail.splice(Tail.end(), &Head, Code.At, Head.end());
  Tail.transferSuccessors(&Head);
  LivePhysRegs Live;
  computeAndAddLiveIns(Live, Tail);
  Code = Cursor(Head, Head.end(), Code.Location);
  return {Tail, Tail.begin(), Code.Location};
}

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
  for (const Site &S : concat<const Site>(P.Signs, P.Checks))
    for (MachineInstr *Marker : {S.Slot, S.Tag})
      Marker->getOperand(0).setReg(Register());
  Holders = freeRegisters(MF, R.Volatile, P.SpareHolders.size());
  append_range(Holders, drop_begin(P.SpareHolders, Holders.size()));
  assert(Holders.size() == 1U + WithFramePointer && "a word has no holder");
}

MCRegister Emitter::readHolder(Cursor &Code, MCRegister Holder,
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
                             MCRegister Scratch, Place Where) {
  for (auto [Holder, Word] : zip_first(Holders, Words))
    failUnlessEqual(Code, Word, readHolder(Code, Holder, Scratch), Where);
}

void Emitter::clearHolder(MachineBasicBlock &B) {
  auto At = B.getFirstTerminator();
  bool FlagsAreDead =
      B.computeRegisterLiveness(MF.getSubtarget().getRegisterInfo(), R.Flags,
                                At) == MachineBasicBlock::LQR_Dead;
  CPU.clear({B, At, B.findPrevDebugLoc(At)}, Holders[0], !FlagsAreDead);
}

void Emitter::computeTag(Cursor &Code, const Home &Slot) {
  CPU.loadAddress(Code, R.Tag, Slot);
  CPU.call(Code,
           WithFramePointer ? "__hauberk_mac_frame" : "__hauberk_mac_return")
      .addReg(R.Tag, RegState::Implicit)
      .addReg(R.Tag, RegState::ImplicitDefine)
      .addReg(R.Scratch, RegState::ImplicitDefine | RegState::Dead)
      .addReg(R.VectorScratch.back(), RegState::ImplicitDefine | RegState::Dead)
      .addReg(R.Flags, RegState::ImplicitDefine | RegState::Dead);
}

/// Moves `Code` into a new block that a test of the holder may skip.
void Emitter::skipOnHolder(Cursor &Code, bool IfZero) {
  MachineBasicBlock &Rest = *split(Code).Block;
  Code.Block->addSuccessor(&Rest, BranchProbability::getOne());
  Cursor Body = split(Code);
  CPU.jumpOnZero(Code, readHolder(Code, Holders[0], scratchInFrame()), IfZero,
                 Rest);
  const BranchProbability Half(1, 2);
  Code.Block->addSuccessor(Body.Block, Half);
  Code.Block->addSuccessor(&Rest, Half);
  Code = Body;
}

MachineBasicBlock &Emitter::failureBlock(MachineBasicBlock &Rest, Place Where) {
  if (SharedFailure[Where])
    return *SharedFailure[Where];
  MachineBasicBlock &Failure = *MF.CreateMachineBasicBlock();
  MF.push_back(&Failure);
  DebugLoc Location;
  if (DISubprogram *Source = MF.getFunction().getSubprogram())
    Location =
        DILocation::get(Source->getContext(), Source->getLine(), 0, Source);
  Cursor Code(Failure, Failure.end(), Location);
  CPU.call(Code, (Twine("__hauberk_") + (Recover ? "recover" : "fail") +
                  (WithFramePointer ? "_frame" : "_return"))
                     .str())
      .addReg(R.Flags, RegState::ImplicitDefine | RegState::Dead)
      .setMIFlag(MachineInstr::NoMerge);
  if (Recover) {
    MF.getSubtarget().getInstrInfo()->insertUnconditionalBranch(Failure, &Rest,
                                                                Location);
    Failure.addSuccessor(&Rest, BranchProbability::getOne());
    LivePhysRegs Live;
    computeAndAddLiveIns(Live, Failure);
  } else {
    SharedFailure[Where] = &Failure;
  }
  return Failure;
}

void Emitter::failUnlessEqual(Cursor &Code, const Home &A, MCRegister B,
                              Place Where) {
  Cursor Rest = split(Code);
  MachineBasicBlock &Failure = failureBlock(*Rest.Block, Where);
  CPU.jumpIfDiffers(Code, A, B, Failure);
  Code.Block->addSuccessor(Rest.Block, BranchProbability::getOne());
  Code.Block->addSuccessor(&Failure, BranchProbability::getZero());
  Code = Rest;
}

/// A site's code goes ahead of its markers, wherever splitting has moved them.
void Emitter::sign(const Site &S) {
  assert(!(S.Conditional && Holders.empty()) &&
         "no holder tells the paths apart");
  Cursor Code(*S.Slot);
  if (Holders.empty())
    Code.Flags = MachineInstr::FrameSetup;
  if (S.Conditional)
    skipOnHolder(Code, /*IfZero=*/true);
  // The routine signs what is in memory, so that must be what was held.
  compareHolders(Code, inside(S), scratchInFrame(), InFrame);
  computeTag(Code, CPU.loadedBy(*S.Slot));
  CPU.store(Code, CPU.loadedBy(*S.Tag), R.Tag);
}

/// A callee may have saved the frame pointer unchecked. If it now pointed to
/// another frame, the check would pass there while the epilogue left through
/// this one. An epilogue with no fixed depth follows the frame pointer itself.
void Emitter::checkFramePointer(Cursor &Code, const Home &Slot) {
  if (std::optional<int64_t> Depth = framePointerDepth(MF, Slot)) {
    CPU.loadAddress(Code, R.Tag, Home::at(R.StackPointer, *Depth));
    failUnlessEqual(Code, Home::in(R.FramePointer), R.Tag, InFrame);
  }
}

void Emitter::check(const Site &S) {
  Cursor Code(*S.Slot);
  if (S.Conditional)
    skipOnHolder(Code, /*IfZero=*/false);
  if (WithFramePointer)
    checkFramePointer(Code, CPU.loadedBy(*S.Slot));
  computeTag(Code, CPU.loadedBy(*S.Slot));
  failUnlessEqual(Code, CPU.loadedBy(*S.Tag), R.Tag, InFrame);
  if (S.HoldsAfterwards)
    hold(Code, inside(S));
}

void Emitter::run() {
  // A call that does not come back must not seem to run on into a report, from
  // which the function goes on.
  for (MachineBasicBlock &B : MF)
    if (Recover && B.succ_empty() && !B.isReturnBlock())
      CPU.trap(B);

  if (!P.SignsThroughout) {
    chooseHolders();
    // The flag keeps debuggers' breakpoints on the function behind this.
    Cursor Entry(MF.front(), MF.front().begin());
    Entry.Flags = MachineInstr::FrameSetup;
    hold(Entry, outside());
  }
  // These know their blocks, so they come before any splitting.
  for (MachineBasicBlock *B : P.Clears)
    clearHolder(*B);

  for (const Site &S : P.Signs)
    sign(S);
  for (const Site &S : P.Checks)
    check(S);
  for (const HeldExit &E : P.HeldExits) {
    assert(E.Exit->isReturn() && "frame lowering has replaced an exit");
    // The scratch register may be the first holder, which is done with by then.
    Cursor Code(*E.Exit);
    compareHolders(Code, outside(), E.Scratch, AtExit);
  }
  NumSigns += P.Signs.size();
  NumTagChecks += P.Checks.size();
  NumHeldExits += P.HeldExits.size();

  for (const Site &S : concat<const Site>(P.Signs, P.Checks)) {
    S.Slot->eraseFromParent();
    S.Tag->eraseFromParent();
  }
  for (MCRegister Holder : Holders)
    addLiveIns(MF, Holder);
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
  // No single operand reaches across such a frame.
  if (!P.Signs.empty() && !isUInt<31>(MF.getFrameInfo().getStackSize()))
    P = refuse(MF, "the function has a frame of 2 GiB or more");
  P.Unwind.Shape = findShape(MF, P, Recover);
  if (P.Method == METHOD_REGISTER && cannotWrite(MF))
    P.Method = METHOD_NO_WRITE;
  else if (!P.Signs.empty() || !P.HeldExits.empty())
    Emitter(MF, P, Recover).run();
  S.Method = P.Method;
  S.CoversFramePointer = P.CoversFramePointer && P.Method != METHOD_NO_WRITE;
  S.attachTo(MF.getFunction());
  return true;
}

static const MachineStep<emitPlan, CurrentPlan>
    EmitStep("hauberk-returns-emit");
