// The moves, comparisons and jumps that checks are made of.

#include "abi/unwinding.h"
#include "target/aarch64/Arm64.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::aarch64;

/// As they are encoded.
enum Condition : uint8_t { NotEqual = 1, Higher = 8 };
static constexpr unsigned ImmediateBits = 12, WholeRegister = 3 << 3; // uxtx

static void jumpIf(const Cursor &Code, Condition Holds, MachineBasicBlock &To) {
  Code.add(OPCODE("Bcc")).addImm(Holds).addMBB(&To);
}

/// LLVM makes the load and the addition of it later.
bool Arm64::readsJumpTable(const MachineInstr &MI) const {
  return MI.getOpcode() == OPCODE("JumpTableDest32");
}

MCRegister Arm64::indexRegister(const MachineInstr &MI) const {
  constexpr unsigned Entry = 3;
  return MI.getOperand(Entry).getReg();
}

MachineInstrBuilder Arm64::load(const Cursor &Code, MCRegister To,
                                const Home &From) const {
  constexpr unsigned Word = sizeof(uint64_t);
  if (From.InMemory) {
    unsigned Opcode = isVector(To) ? OPCODE("LDRDui") : OPCODE("LDRXui");
    if (isShiftedUInt<ImmediateBits, 3>(From.Offset))
      return Code.add(Opcode).addDef(To).add(From.Base).addImm(From.Offset /
                                                               Word);
    MCRegister Address = isVector(To) ? registers().Link : To;
    loadAddress(Code, Address, From);
    return Code.add(Opcode).addDef(To).addReg(Address).addImm(0);
  }
  MCRegister Source = From.Base.getReg();
  assert(!(isVector(To) && isVector(Source)) && "needs a general register");
  if (isVector(To) || isVector(Source))
    return Code.add(isVector(To) ? OPCODE("FMOVXDr") : OPCODE("FMOVDXr"))
        .addDef(To)
        .addReg(Source);
  return Code.add(OPCODE("ORRXrs"))
      .addDef(To)
      .addReg(REGISTER("XZR"))
      .addReg(Source)
      .addImm(0);
}

void Arm64::loadAddress(const Cursor &Code, MCRegister To,
                        const Home &Of) const {
  constexpr uint64_t Most = maxUIntN(ImmediateBits);
  unsigned Opcode = Of.Offset < 0 ? OPCODE("SUBXri") : OPCODE("ADDXri");
  MachineOperand Base = Of.Base;
  uint64_t Left = std::abs(Of.Offset);
  do {
    unsigned Shift = Left > Most ? ImmediateBits : 0;
    uint64_t Step = std::min(Left >> Shift, Most);
    Code.add(Opcode).addDef(To).add(Base).addImm(int64_t(Step)).addImm(Shift);
    Base = MachineOperand::CreateReg(To, /*isDef=*/false);
    Left -= Step << Shift;
  } while (Left);
}

void Arm64::clear(const Cursor &Code, MCRegister R, bool) const {
  load(Code, R, Home::in(REGISTER("XZR")));
}

static const TargetRegisterClass &classOf(const Cursor &Code, MCRegister R) {
  return *Code.Block->getParent()
              ->getSubtarget()
              .getRegisterInfo()
              ->getMinimalPhysRegClass(R);
}

Home Arm64::save(const Cursor &Code, MCRegister Whole) const {
  MachineFunction &MF = *Code.Block->getParent();
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const TargetRegisterClass &Class = classOf(Code, Whole);
  int Slot = MF.getFrameInfo().CreateSpillStackObject(TRI.getSpillSize(Class),
                                                      TRI.getSpillAlign(Class));
  MF.getSubtarget().getInstrInfo()->storeRegToStackSlot(
      *Code.Block, Code.At, Whole, /*isKill=*/false, Slot, &Class, Register());
  return Home::ofObject(Slot);
}

void Arm64::restore(const Cursor &Code, MCRegister Whole,
                    const Home &From) const {
  Code.Block->getParent()->getSubtarget().getInstrInfo()->loadRegFromStackSlot(
      *Code.Block, Code.At, Whole, From.Base.getIndex(), &classOf(Code, Whole),
      Register());
}

/// The allocator spills a null straight from the zero register.
bool Arm64::unfold(MachineInstr &MI, MCRegister R,
                   SmallVectorImpl<MachineInstr *> &Parts) const {
  if (MI.getOpcode() != OPCODE("STRXui") ||
      MI.getOperand(0).getReg() != REGISTER("XZR"))
    return false;
  MachineFunction &MF = *MI.getMF();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  Parts.push_back(
      BuildMI(MF, MI.getDebugLoc(), TII.get(OPCODE("MOVi64imm")), R).addImm(0));
  Parts.push_back(MF.CloneMachineInstr(&MI));
  Parts.back()->getOperand(0).setReg(R);
  return true;
}

void Arm64::jumpIfDiffers(const Cursor &Code, const Home &A, MCRegister B,
                          MachineBasicBlock &To) const {
  MCRegister Word = A.InMemory ? registers().Link : A.Base.getReg().asMCReg();
  if (A.InMemory)
    load(Code, Word, A);
  // Only the form that extends a register can name the stack pointer.
  bool IsStack = Word == registers().StackPointer;
  Code.add(IsStack ? OPCODE("SUBSXrx64") : OPCODE("SUBSXrs"))
      .addDef(REGISTER("XZR"))
      .addReg(Word)
      .addReg(B)
      .addImm(IsStack ? WholeRegister : 0);
  jumpIf(Code, NotEqual, To);
}

void Arm64::jumpOnZero(const Cursor &Code, MCRegister R, bool IfZero,
                       MachineBasicBlock &To) const {
  Code.add(IfZero ? OPCODE("CBZX") : OPCODE("CBNZX")).addReg(R).addMBB(&To);
}

void Arm64::jumpIfAbove(const Cursor &Code, MCRegister R, int32_t Limit,
                        MachineBasicBlock &To) const {
  MCRegister Zero = REGISTER("XZR");
  if (isUInt<ImmediateBits>(Limit)) {
    Code.add(OPCODE("SUBSXri")).addDef(Zero).addReg(R).addImm(Limit).addImm(0);
    return jumpIf(Code, Higher, To);
  }
  // The table's reader has a result that is free until then.
  if (!readsJumpTable(*Code.At))
    reportFatalInternalError("hauberk: no register for a jump table's bound");
  Register Bound = Code.At->getOperand(0).getReg();
  Code.add(OPCODE("MOVi64imm")).addDef(Bound).addImm(Limit);
  Code.add(OPCODE("SUBSXrs")).addDef(Zero).addReg(R).addReg(Bound).addImm(0);
  jumpIf(Code, Higher, To);
}

void Arm64::jumpIfRefused(const Cursor &Code, MachineBasicBlock &To) const {
  jumpIf(Code, NotEqual, To);
}

void Arm64::trap(MachineBasicBlock &B) const {
  Cursor(B, B.end()).add(OPCODE("BRK")).addImm(1);
}

void Arm64::note(const Cursor &Code, int32_t Number) const {
  assert(Number == CALL_UNCHECKED && "only a variable frame pushes arguments");
  Code.add(OPCODE("MOVNXi")).addDef(REGISTER("XZR")).addImm(~Number).addImm(0);
}

/// It needs no probe: a callee allows for 1 KiB that its caller has not probed.
void Arm64::lowerStack(const Cursor &Code, MCRegister By) const {
  MCRegister SP = registers().StackPointer;
  Code.add(OPCODE("SUBXrx64"))
      .addDef(SP)
      .addReg(SP)
      .addReg(By)
      .addImm(WholeRegister);
}
