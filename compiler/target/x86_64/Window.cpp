// The entries of the window, and its area in the frame.
//
// The area is the prologue's last three pushes: r15, r14, and r14 again in the
// place of the tag. LLVM then lays it out, and describes it to unwinders.

#include "abi/window.h"
#include "target/x86_64/X86.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

using Iterator = MachineBasicBlock::iterator;

void X86::packFramePointer(const Cursor &Code, MCRegister To,
                           MachineBasicBlock &TooFar) const {
  MCRegister RBP = REGISTER("RBP");
  load(Code, To, Home::at(RBP));
  Code.add(OPCODE("SUB64rr")).addDef(To).addReg(To).addReg(RBP);
  jumpIfAbove(Code, To, maxUIntN(ENTRY_DISTANCE_BITS), TooFar);
}

void X86::packAddress(const Cursor &Code, MCRegister To, const Home &Slot,
                      MachineBasicBlock &TooHigh) const {
  addAddress(Code.add(OPCODE("IMUL64rmi32")).addDef(To), Slot)
      .addImm(1 << ENTRY_DISTANCE_BITS);
  jumpIf(Code, Overflow, TooHigh);
}

void X86::add(const Cursor &Code, MCRegister To, MCRegister A,
              MCRegister B) const {
  Code.add(OPCODE("LEA64r"))
      .addDef(To)
      .addReg(A)
      .addImm(1)
      .addReg(B)
      .addImm(0)
      .addReg(0);
}

/// With its sign, so that a tag gives no address of the process.
void X86::unpackAddress(const Cursor &Code, MCRegister To,
                        MCRegister Entry) const {
  load(Code, To, Home::in(Entry));
  Code.add(OPCODE("SAR64ri")).addDef(To).addReg(To).addImm(ENTRY_DISTANCE_BITS);
}

void X86::unpackFramePointer(const Cursor &Code, MCRegister To,
                             MCRegister Entry) const {
  static_assert(ENTRY_DISTANCE_BITS == 16);
  assert(Entry == REGISTER("R15") && "no entry is in that register");
  Code.add(OPCODE("MOVZX64rr16")).addDef(To).addReg(REGISTER("R15W"));
  Code.add(OPCODE("ADD64rr")).addDef(To).addReg(To).addReg(REGISTER("RBP"));
}

/// Keeps the pushes single.
void X86::prepareFrame(Function &F) const {
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  if (Features.contains("+push2pop2") || Features.contains("+ppx"))
    F.addFnAttr("target-features", (Features + ",-push2pop2,-ppx").str());
}

void X86::requestArea(MachineFunction &MF) const {
  MachineRegisterInfo &MRI = MF.getRegInfo();
  SmallVector<MCPhysReg> Saved;
  for (MCRegister Each : {REGISTER("R14"), REGISTER("R14"), REGISTER("R15")})
    Saved.push_back(Each);
  for (const MCPhysReg *Each = MRI.getCalleeSavedRegs(); *Each; ++Each)
    if (!is_contained(Saved, *Each))
      Saved.push_back(*Each);
  MRI.setCalleeSavedRegs(Saved);
}

static bool moves(const MachineInstr &MI, unsigned Opcode, MCRegister R) {
  return MI.getOpcode() == Opcode && MI.getOperand(0).getReg() == R;
}

static const MCCFIInstruction *ruleOf(const MachineInstr &MI) {
  return MI.isCFIInstruction()
             ? &MI.getMF()
                    ->getFrameInstructions()[MI.getOperand(0).getCFIIndex()]
             : nullptr;
}

/// Erases an instruction that moves the stack pointer, with the rule that says
/// so. Gives what follows.
static Iterator eraseWithRule(MachineBasicBlock &B, Iterator At) {
  At = B.erase(At);
  const MCCFIInstruction *Rule = At == B.end() ? nullptr : ruleOf(*At);
  return Rule && Rule->getOperation() == MCCFIInstruction::OpDefCfaOffset
             ? B.erase(At)
             : At;
}

static bool areFlagsDead(Iterator At) {
  const MachineBasicBlock &B = *At->getParent();
  return B.computeRegisterLiveness(
             B.getParent()->getSubtarget().getRegisterInfo(),
             REGISTER("EFLAGS"), At, B.size()) == MachineBasicBlock::LQR_Dead;
}

/// The tag's place needs no store. A large `sub` is left alone, since the
/// stack's probes have been counted.
static void mergeLastPush(MachineBasicBlock &B, Iterator Push) {
  constexpr int64_t Small = 1024, Word = sizeof(uint64_t);
  MCRegister RSP = REGISTER("RSP");
  Iterator Next = std::find_if_not(std::next(Push), B.end(), ruleOf);
  if (Next == B.end() || !Next->getFlag(MachineInstr::FrameSetup))
    return;
  if (moves(*Next, OPCODE("SUB64ri32"), RSP) &&
      Next->getOperand(2).getImm() < Small) {
    Next->getOperand(2).setImm(Next->getOperand(2).getImm() + Word);
  } else if (Next->getOpcode() == OPCODE("PUSH64r") &&
             Next->getOperand(0).isUndef() && areFlagsDead(Next)) {
    Cursor Code(*Next);
    Code.Flags = MachineInstr::FrameSetup;
    Code.add(OPCODE("SUB64ri32")).addDef(RSP).addReg(RSP).addImm(2 * Word);
    Next->eraseFromParent();
  } else {
    return;
  }
  eraseWithRule(B, Push);
}

/// The epilogue steps over the area, with what frees the locals if it can.
static void skipArea(MachineBasicBlock &B, Iterator FirstPop) {
  MCRegister RSP = REGISTER("RSP");
  auto Before = std::find_if(std::next(FirstPop.getReverse()), B.rend(),
                             [](auto &MI) { return !MI.isMetaInstruction(); });
  Iterator LastPop = eraseWithRule(B, eraseWithRule(B, FirstPop));
  assert(moves(*LastPop, OPCODE("POP64r"), REGISTER("R15")) && "no area here");
  Cursor Code(*LastPop);
  Code.Flags = MachineInstr::FrameDestroy;
  Home Above = Home::at(RSP, AREA_SIZE);
  if (Before != B.rend() && Before->getFlag(MachineInstr::FrameDestroy)) {
    if (moves(*Before, OPCODE("ADD64ri32"), RSP))
      Above.Offset += Before->getOperand(2).getImm();
    else if (moves(*Before, OPCODE("LEA64r"), RSP))
      Above = Home::at(Before->getOperand(1).getReg(),
                       Before->getOperand(4).getImm() + AREA_SIZE);
    else if (Before->getOpcode() == OPCODE("POP64r"))
      Above.Offset += sizeof(uint64_t);
    if (Above.Offset != AREA_SIZE)
      eraseWithRule(B, Before.getReverse());
  }
  if (Above.Base.getReg() == RSP && areFlagsDead(LastPop))
    Code.add(OPCODE("ADD64ri32")).addDef(RSP).addReg(RSP).addImm(Above.Offset);
  else
    X86::addAddress(Code.add(OPCODE("LEA64r")).addDef(RSP), Above);
  LastPop->eraseFromParent();
}

int64_t X86::finishArea(MachineFunction &MF) const {
  MCRegister R14 = REGISTER("R14");
  auto Column = unsigned(
      MF.getSubtarget().getRegisterInfo()->getDwarfRegNum(R14, /*isEH=*/true));
  auto Saves = [&](const MachineInstr &MI) {
    return MI.getFlag(MachineInstr::FrameSetup) &&
           moves(MI, OPCODE("PUSH64r"), R14);
  };
  auto Describes = [&](const MachineInstr &MI) {
    const MCCFIInstruction *Rule = ruleOf(MI);
    return Rule && Rule->getOperation() == MCCFIInstruction::OpOffset &&
           Rule->getRegister() == Column;
  };
  auto Restores = [&](const MachineInstr &MI) {
    return MI.getFlag(MachineInstr::FrameDestroy) &&
           moves(MI, OPCODE("POP64r"), R14);
  };
  for (MachineBasicBlock &B : MF) {
    if (Iterator First = find_if(B, Saves); First != B.end())
      mergeLastPush(B, std::find_if(std::next(First), B.end(), Saves));
    // The first of the two rules for r14 is that of the tag's place.
    if (Iterator Rule = find_if(B, Describes); Rule != B.end())
      Rule->eraseFromParent();
    if (Iterator Pop = find_if(B, Restores); Pop != B.end())
      skipArea(B, Pop);
  }
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  int Area = Frame.getCalleeSavedInfo().front().getFrameIdx();
  return Frame.getObjectOffset(Area) + int64_t(sizeof(uint64_t));
}
