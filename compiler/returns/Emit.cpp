// Writes the planned steps as machine code. docs/formats.md lists them.

#include "common/X86.h"
#include "returns/FreeRegisters.h"
#include "returns/Plan.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace hauberk;
using x86::Address;
using x86::Builder;
using x86::Condition;

namespace {

/// Unwinding differs between the two, so they cannot share a failure block.
enum Place : uint8_t { InFrame, AtExit, PlaceCount };

class Emitter {
public:
  Emitter(MachineFunction &MF, const Plan &P, bool Recover)
      : MF(MF), P(P), R(x86::registers(MF)), Recover(Recover),
        WithFramePointer(P.Outcome.CoversFramePointer) {}
  void run();

private:
  void chooseHolders();
  MCRegister scratchInFrame() const {
    return is_contained(Holders, R.R11) ? R.R10 : R.R11;
  }
  MCRegister readHolder(Builder &Code, MCRegister Holder, MCRegister Scratch);
  void hold();
  void clearHolder(MachineBasicBlock &B);
  void sign(const Site &S);
  void check(const Site &S);
  void checkFramePointer(Builder &Code, const Address &Slot);
  void compareAtExit(const HeldExit &E);
  void computeTag(Builder &Code, const Address &Slot);
  void skipIfHolder(Builder &Code, Condition ComparedWithZero);
  void failUnlessEqual(Builder &Code, Place Where);
  MachineBasicBlock &failureBlock(const Builder &Rest, Place Where);

  MachineFunction &MF;
  const Plan &P;
  const x86::Registers &R;
  const bool Recover, WithFramePointer;
  /// Of the return address, and then of the frame pointer if there is one.
  SmallVector<MCRegister, 2> Holders;
  MachineBasicBlock *SharedFailure[PlaceCount] = {};
};

} // namespace

/// Where a site's code goes: ahead of its markers, wherever splitting has moved
/// them.
static Builder builderAt(const Site &S) {
  return {*S.Slot->getParent(), S.Slot, S.Slot->getDebugLoc()};
}

/// Moves what follows the insertion point into a new next block, and returns a
/// builder at its top. `Code` is left at the end of a block with no successor.
static Builder split(Builder &Code) {
  MachineBasicBlock &Head = Code.block();
  MachineFunction &MF = *Head.getParent();
  MachineBasicBlock &Tail = *MF.CreateMachineBasicBlock(Head.getBasicBlock());
  MF.insert(std::next(Head.getIterator()), &Tail);
  Tail.splice(Tail.end(), &Head, Code.position(), Head.end());
  Tail.transferSuccessors(&Head);
  LivePhysRegs Live;
  computeAndAddLiveIns(Live, Tail);
  Code = Builder(Head, Head.end(), Code.location());
  return {Tail, Tail.begin(), Code.location()};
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
  // The markers have done their work, and would make r10 and r11 look used.
  for (const Site &S : concat<const Site>(P.Signs, P.Checks))
    for (MachineInstr *Marker : {S.Slot, S.Tag})
      Marker->getOperand(0).setReg(Register());
  Holders = freeRegisters(MF, R.Volatile, P.SpareHolders.size());
  append_range(Holders, drop_begin(P.SpareHolders, Holders.size()));
}

MCRegister Emitter::readHolder(Builder &Code, MCRegister Holder,
                               MCRegister Scratch) {
  if (!Code.isVector(Holder))
    return Holder;
  Code.move(Scratch, Holder);
  return Scratch;
}

void Emitter::hold() {
  Builder Code(MF.front(), MF.front().begin());
  Code.markAsPrologue();
  Code.load(Holders[0], Address::at(R.RSP));
  if (WithFramePointer)
    Code.move(Holders[1], R.RBP);
}

void Emitter::clearHolder(MachineBasicBlock &B) {
  auto At = B.getFirstTerminator();
  bool FlagsAreDead =
      B.computeRegisterLiveness(MF.getSubtarget().getRegisterInfo(), R.Flags,
                                At) == MachineBasicBlock::LQR_Dead;
  Builder(B, At, B.findPrevDebugLoc(At)).clear(Holders[0], !FlagsAreDead);
}

void Emitter::computeTag(Builder &Code, const Address &Slot) {
  Code.loadAddress(R.R11, Slot);
  Code.call(WithFramePointer ? "__hauberk_mac_frame" : "__hauberk_mac_return")
      .addReg(R.R11, RegState::Implicit)
      .addReg(R.R11, RegState::ImplicitDefine)
      .addReg(R.R10, RegState::ImplicitDefine | RegState::Dead)
      .addReg(R.XMM15, RegState::ImplicitDefine | RegState::Dead)
      .addReg(R.Flags, RegState::ImplicitDefine | RegState::Dead);
}

/// Moves `Code` into a new block that a test of the holder may skip.
void Emitter::skipIfHolder(Builder &Code, Condition ComparedWithZero) {
  MachineBasicBlock &Rest = split(Code).block();
  Code.block().addSuccessor(&Rest, BranchProbability::getOne());
  Builder Body = split(Code);
  Code.test(readHolder(Code, Holders[0], scratchInFrame()));
  Code.jumpIf(ComparedWithZero, Rest);
  const BranchProbability Half(1, 2);
  Code.block().addSuccessor(&Body.block(), Half);
  Code.block().addSuccessor(&Rest, Half);
  Code = Body;
}

MachineBasicBlock &Emitter::failureBlock(const Builder &Rest, Place Where) {
  if (SharedFailure[Where])
    return *SharedFailure[Where];
  MachineBasicBlock &Failure = *MF.CreateMachineBasicBlock();
  MF.push_back(&Failure);
  DebugLoc Location;
  if (DISubprogram *Source = MF.getFunction().getSubprogram())
    Location =
        DILocation::get(Source->getContext(), Source->getLine(), 0, Source);
  Builder Code(Failure, Failure.end(), Location);
  Code.call((Twine("__hauberk_") + (Recover ? "recover" : "fail") +
             (WithFramePointer ? "_frame" : "_return"))
                .str())
      .addReg(R.Flags, RegState::ImplicitDefine | RegState::Dead)
      .setMIFlag(MachineInstr::NoMerge);
  if (Recover) {
    Code.jump(Rest.block());
    Failure.addSuccessor(&Rest.block(), BranchProbability::getOne());
    LivePhysRegs Live;
    computeAndAddLiveIns(Live, Failure);
  } else {
    SharedFailure[Where] = &Failure;
  }
  return Failure;
}

void Emitter::failUnlessEqual(Builder &Code, Place Where) {
  Builder Rest = split(Code);
  MachineBasicBlock &Failure = failureBlock(Rest, Where);
  Code.jumpIf(Condition::NotEqual, Failure);
  Code.block().addSuccessor(&Rest.block(), BranchProbability::getOne());
  Code.block().addSuccessor(&Failure, BranchProbability::getZero());
  Code = Rest;
}

void Emitter::sign(const Site &S) {
  Builder Code = builderAt(S);
  if (Holders.empty())
    Code.markAsPrologue();
  if (S.Conditional)
    skipIfHolder(Code, Condition::Equal);
  // The routine signs what is in memory, so that must be what was held.
  const Address Copies[] = {Address::loadedBy(*S.Slot), Address::at(R.RBP)};
  for (auto [Holder, Copy] : zip_first(Holders, Copies)) {
    Code.compare(Copy, readHolder(Code, Holder, scratchInFrame()));
    failUnlessEqual(Code, InFrame);
  }
  computeTag(Code, Address::loadedBy(*S.Slot));
  Code.store(Address::loadedBy(*S.Tag), R.R11);
}

/// A callee may have saved rbp unchecked. If it now pointed to another frame,
/// the check would pass there while the epilogue left through this one.
void Emitter::checkFramePointer(Builder &Code, const Address &Slot) {
  std::optional<int64_t> Depth = x86::framePointerDepth(MF, Slot);
  // Other epilogues follow rbp themselves.
  if (!Depth)
    return;
  Address Expected = Address::at(R.RSP);
  Expected.Offset = *Depth;
  Code.loadAddress(R.R11, Expected);
  Code.compare(R.RBP, R.R11);
  failUnlessEqual(Code, InFrame);
}

void Emitter::check(const Site &S) {
  Builder Code = builderAt(S);
  if (S.Conditional)
    skipIfHolder(Code, Condition::NotEqual);
  if (WithFramePointer)
    checkFramePointer(Code, Address::loadedBy(*S.Slot));
  computeTag(Code, Address::loadedBy(*S.Slot));
  Code.compare(Address::loadedBy(*S.Tag), R.R11);
  failUnlessEqual(Code, InFrame);
  if (!S.HoldsAfterwards)
    return;
  const Address Copies[] = {Address::loadedBy(*S.Slot), Address::at(R.RBP)};
  for (auto [Holder, Copy] : zip_first(Holders, Copies))
    Code.load(Holder, Copy);
}

void Emitter::compareAtExit(const HeldExit &E) {
  Builder Code(*E.Exit->getParent(), E.Exit, E.Exit->getDebugLoc());
  // The scratch register may be the first holder, which is done with by then.
  Code.compare(Address::at(R.RSP), readHolder(Code, Holders[0], E.Scratch));
  failUnlessEqual(Code, AtExit);
  if (!WithFramePointer)
    return;
  Code.compare(R.RBP, readHolder(Code, Holders[1], E.Scratch));
  failUnlessEqual(Code, AtExit);
}

void Emitter::run() {
  // A call that does not come back must not seem to run on into a report, from
  // which the function goes on.
  for (MachineBasicBlock &B : MF)
    if (Recover && B.succ_empty() && !B.isReturnBlock())
      Builder(B, B.end()).trap();

  if (!P.SignsThroughout) {
    chooseHolders();
    hold();
  }
  // These know their blocks, so they come before any splitting.
  for (MachineBasicBlock *B : P.Clears)
    clearHolder(*B);

  for (const Site &S : P.Signs)
    sign(S);
  for (const Site &S : P.Checks)
    check(S);
  for (const HeldExit &E : P.HeldExits)
    compareAtExit(E);

  for (const Site &S : concat<const Site>(P.Signs, P.Checks)) {
    S.Slot->eraseFromParent();
    S.Tag->eraseFromParent();
  }
  for (MCRegister Holder : Holders)
    addLiveIns(MF, Holder);
}

/// With no store the function cannot change its return address, and with no
/// loop another thread has no more time to than between any check and `ret`.
static bool cannotWrite(MachineFunction &MF) {
  for (auto Group = scc_begin(&MF); !Group.isAtEnd(); ++Group)
    if (Group.hasCycle())
      return false;
  return all_of(MF, [](const MachineBasicBlock &B) {
    return all_of(B, [](const MachineInstr &MI) {
      return MI.isReturn() || MI.isMetaInstruction() ||
             !(MI.mayStore() || MI.isCall() || MI.isInlineAsm() ||
               MI.hasUnmodeledSideEffects() || x86::hidesRegisterUse(MI));
    });
  });
}

void hauberk::emitReturns(MachineFunction &MF, Plan &P, bool Recover) {
  // No single operand reaches across such a frame.
  if (!P.Signs.empty() && !isUInt<31>(MF.getFrameInfo().getStackSize()))
    P = refuse(MF, "the function has a frame of 2 GiB or more");
  P.Unwind.Shape = findShape(MF, P, Recover);
  if (P.Outcome.Method == ReturnsMethod::Register && cannotWrite(MF))
    P.Outcome = {ReturnsMethod::NoWrite};
  else if (!P.Signs.empty() || !P.HeldExits.empty())
    Emitter(MF, P, Recover).run();
}
