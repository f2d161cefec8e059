// The moves, comparisons and jumps that checks are made of.

#include "target/x86_64/X86.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

static bool hasAVX(const Cursor &Code) {
  const TargetSubtargetInfo &Target = Code.Block->getParent()->getSubtarget();
  return Target.getTargetLowering()->isTypeLegal(MVT::v8f32);
}

/// The instruction's VEX encoding, in a function that has those.
#define VECTOR_OPCODE(Name) (hasAVX(Code) ? OPCODE("V" Name) : OPCODE(Name))

/// A memory operand is base, scale, index, displacement and segment.
MachineInstrBuilder X86::addAddress(MachineInstrBuilder MI, const Home &A) {
  assert(A.InMemory && "a register has no address");
  return MI.add(A.Base).addImm(1).addReg(0).addImm(A.Offset).addReg(0);
}

bool X86::readsJumpTable(const MachineInstr &MI) const {
  return any_of(MI.memoperands(), [](const MachineMemOperand *Memory) {
    return Memory->getPseudoValue() && Memory->getPseudoValue()->isJumpTable();
  });
}

MCRegister X86::indexRegister(const MachineInstr &MI) const {
  constexpr unsigned Index = 2;
  for (auto [First, Info] : enumerate(MI.getDesc().operands()))
    if (Info.OperandType == MCOI::OPERAND_MEMORY)
      return MI.getOperand(First + Index).getReg();
  return {};
}

MachineInstrBuilder X86::load(const Cursor &Code, MCRegister To,
                              const Home &From) const {
  if (From.InMemory) {
    unsigned Opcode =
        isVector(To) ? VECTOR_OPCODE("MOVQI2PQIrm") : OPCODE("MOV64rm");
    return addAddress(Code.add(Opcode).addDef(To), From);
  }
  MCRegister Source = From.Base.getReg();
  assert(!(isVector(To) && isVector(Source)) && "needs a general register");
  unsigned Opcode = isVector(To)       ? VECTOR_OPCODE("MOV64toPQIrr")
                    : isVector(Source) ? VECTOR_OPCODE("MOVPQIto64rr")
                                       : OPCODE("MOV64rr");
  return Code.add(Opcode).addDef(To).addReg(Source);
}

void X86::loadAddress(const Cursor &Code, MCRegister To, const Home &Of) const {
  addAddress(Code.add(OPCODE("LEA64r")).addDef(To), Of);
}

void X86::clear(const Cursor &Code, MCRegister R, bool KeepFlags) const {
  auto XorWithItself = [&](unsigned Opcode, MCRegister Part) {
    return Code.add(Opcode)
        .addDef(Part)
        .addReg(Part, RegState::Undef)
        .addReg(Part, RegState::Undef);
  };
  if (isVector(R)) {
    XorWithItself(VECTOR_OPCODE("XORPSrr"), R);
    return;
  }
  const TargetSubtargetInfo &Target = Code.Block->getParent()->getSubtarget();
  MCRegister LowHalf = *Target.getRegisterInfo()->subregs(R).begin();
  (KeepFlags ? Code.add(OPCODE("MOV32ri")).addDef(LowHalf).addImm(0)
             : XorWithItself(OPCODE("XOR32rr"), LowHalf))
      .addReg(R, RegState::ImplicitDefine);
}

namespace {
struct WholeMoves {
  unsigned Size, Store, Load;
};
} // namespace

static WholeMoves wholeMoves(const Cursor &Code, MCRegister Whole) {
  if (Whole == REGISTER("ZMM15"))
    return {64, OPCODE("VMOVUPSZmr"), OPCODE("VMOVUPSZrm")};
  if (Whole == REGISTER("YMM15"))
    return {32, OPCODE("VMOVUPSYmr"), OPCODE("VMOVUPSYrm")};
  if (Whole == REGISTER("XMM15"))
    return {16, VECTOR_OPCODE("MOVUPSmr"), VECTOR_OPCODE("MOVUPSrm")};
  return {8, OPCODE("MOV64mr"), OPCODE("MOV64rm")};
}

Home X86::save(const Cursor &Code, MCRegister Whole) const {
  WholeMoves Moves = wholeMoves(Code, Whole);
  MachineFrameInfo &Frame = Code.Block->getParent()->getFrameInfo();
  Home Slot =
      Home::ofObject(Frame.CreateSpillStackObject(Moves.Size, Align(8)));
  addAddress(Code.add(Moves.Store), Slot).addReg(Whole);
  return Slot;
}

void X86::restore(const Cursor &Code, MCRegister Whole,
                  const Home &From) const {
  addAddress(Code.add(wholeMoves(Code, Whole).Load).addDef(Whole), From);
}

bool X86::unfold(MachineInstr &MI, MCRegister R,
                 SmallVectorImpl<MachineInstr *> &Parts) const {
  MachineFunction &MF = *MI.getMF();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  // LLVM's tables would also give parts on vectors, or on half a register.
  static const Regex OnWords(
      "^(CALL|JMP|MOV|CMOV|ADD|SUB|AND|OR|INC|DEC)64r?m");
  return OnWords.match(TII.getName(MI.getOpcode())) &&
         TII.unfoldMemoryOperand(MF, MI, R, MI.mayLoad(),
                                 MI.mayStore() && !MI.isCall(), Parts);
}

void X86::jumpIf(const Cursor &Code, Condition Holds, MachineBasicBlock &To) {
  Code.add(OPCODE("JCC_1")).addMBB(&To).addImm(Holds);
}

void X86::jumpIfDiffers(const Cursor &Code, const Home &A, MCRegister B,
                        MachineBasicBlock &To) const {
  (A.InMemory ? addAddress(Code.add(OPCODE("CMP64mr")), A)
              : Code.add(OPCODE("CMP64rr")).add(A.Base))
      .addReg(B);
  jumpIf(Code, NotEqual, To);
}

void X86::jumpOnZero(const Cursor &Code, MCRegister R, bool IfZero,
                     MachineBasicBlock &To) const {
  Code.add(OPCODE("TEST64rr")).addReg(R).addReg(R);
  jumpIf(Code, IfZero ? Equal : NotEqual, To);
}

void X86::jumpIfAbove(const Cursor &Code, MCRegister R, int32_t Limit,
                      MachineBasicBlock &To) const {
  Code.add(OPCODE("CMP64ri32")).addReg(R).addImm(Limit);
  jumpIf(Code, Above, To);
}

void X86::trap(MachineBasicBlock &B) const {
  Cursor(B, B.end()).add(OPCODE("TRAP"));
}

void X86::note(const Cursor &Code, int32_t Number) const {
  Home Operand = Home::at(REGISTER("RDI"), Number);
  Operand.Base.setIsUndef();
  addAddress(Code.add(OPCODE("NOOPL")), Operand);
}
