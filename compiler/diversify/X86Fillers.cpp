#include "diversify/X86Fillers.h"

#include "common/X86.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::diversify;

namespace {

struct Table {
  explicit Table(const TargetSubtargetInfo &Target);

  unsigned Nop, LongNop, Move, Test, Compare, BranchTarget;
  DenseMap<unsigned, unsigned> OtherEncoding;
  /// A `nopl` on rdi is a note to the runtime.
  SmallVector<MCRegister> Bases;
  /// These need no prefix byte. The first few are scratch registers.
  SmallVector<MCRegister> Operands;
};

constexpr unsigned ScratchCount = 5;

} // namespace

Table::Table(const TargetSubtargetInfo &Target) {
  const x86::Names Named(Target);
  Nop = Named.opcode("NOOP");
  LongNop = Named.opcode("NOOPL");
  Move = Named.opcode("MOV32rr");
  Test = Named.opcode("TEST32rr");
  Compare = Named.opcode("CMP32rr");
  BranchTarget = Named.opcode("ENDBR64");
  for (std::string Operation : {"ADD", "AND", "CMP", "MOV", "OR", "SUB", "XOR"})
    for (const char *Form : {"32rr", "64rr"})
      OtherEncoding[Named.opcode(Operation + Form)] =
          Named.opcode(Operation + Form + "_REV");
  for (StringRef Name : {"RAX", "RCX", "RDX", "RSI", "RBX"})
    Bases.push_back(Named.reg(Name));
  for (StringRef Name :
       {"EAX", "ECX", "EDX", "ESI", "EDI", "EBX", "EBP", "ESP"})
    Operands.push_back(Named.reg(Name));
}

static const Table &table(const MachineInstr &MI) {
  static const Table Only(MI.getMF()->getSubtarget());
  return Only;
}

bool diversify::isOpaque(const MachineInstr &MI) {
  return MI.isInlineAsm() || MI.isBundle() ||
         (MI.isPseudo() && !MI.isCall() && !MI.isReturn()) ||
         x86::hidesRegisterUse(MI);
}

bool diversify::clingsToPrevious(const MachineInstr &MI) {
  // The processor fuses a comparison with its branch.
  return MI.getOpcode() == table(MI).BranchTarget || MI.isConditionalBranch();
}

void Scratch::stepBackOver(const MachineInstr &MI) {
  if (isOpaque(MI) || MI.isCall() || MI.isTerminator() ||
      MI.hasUnmodeledSideEffects()) {
    *this = {};
    return;
  }
  const MachineFunction &MF = *MI.getMF();
  const TargetRegisterInfo *Info = MF.getSubtarget().getRegisterInfo();
  auto Reads = [&](MCRegister R) { return MI.readsRegister(R, Info); };
  MCRegister FlagsRegister = x86::registers(MF).Flags;
  Flags = (Flags || MI.definesRegister(FlagsRegister, Info)) &&
          !Reads(FlagsRegister);
  for (unsigned Index = 0; Index < ScratchCount; ++Index) {
    MCRegister R = table(MI).Operands[Index];
    // An implicit result may stand for the write of a mere part.
    auto Overwrites = [&](const MachineOperand &Result) {
      return Result.isReg() && Info->isSubRegisterEq(Result.getReg(), R);
    };
    if (Reads(R))
      Registers &= ~(1U << Index);
    else if (any_of(MI.defs(), Overwrites))
      Registers |= 1U << Index;
  }
}

unsigned diversify::estimateSize(const MachineInstr &MI) {
  constexpr unsigned Short = 2, Usual = 3, Word = 4;
  if (MI.isCall())
    return 1 + Word;
  if (MI.isBranch())
    return Word;
  if (MI.getNumExplicitOperands() <= 1)
    return Short;
  unsigned Size = Usual;
  for (const MachineOperand &Operand : MI.explicit_operands()) {
    if (Operand.isReg())
      continue;
    int64_t Value = Operand.isImm() ? Operand.getImm() : INT32_MAX;
    // A scale of 1 and a displacement of 0 take no byte.
    if (Value != 0 && Value != 1)
      Size += isInt<8>(Value) ? 1 : isInt<32>(Value) ? Word : 2 * Word;
  }
  return Size;
}

void diversify::insertFiller(MachineInstr &Before, Scratch Dead, Random &Dice) {
  const Table &T = table(Before);
  const TargetInstrInfo &Info = *Before.getMF()->getSubtarget().getInstrInfo();
  // Debuggers take it for a part of the instruction that follows.
  auto Add = [&](unsigned Opcode) {
    return BuildMI(*Before.getParent(), Before, Before.getDebugLoc(),
                   Info.get(Opcode))
        .setMIFlags(Before.getFlags() &
                    (MachineInstr::FrameSetup | MachineInstr::FrameDestroy));
  };
  if (Dead.Registers && Dice.oneIn(2)) {
    unsigned Index = Dice.between(0, ScratchCount - 1);
    while (!(Dead.Registers >> Index & 1))
      Index = (Index + 1) % ScratchCount;
    Add(T.Move)
        .addDef(T.Operands[Index], RegState::Dead)
        .addReg(Dice.pick(T.Operands), RegState::Undef);
  } else if (Dead.Flags && !Dice.oneIn(4)) {
    Add(Dice.oneIn(2) ? T.Test : T.Compare)
        .addReg(Dice.pick(T.Operands), RegState::Undef)
        .addReg(Dice.pick(T.Operands), RegState::Undef);
  } else if (Dice.oneIn(2)) {
    Add(T.Nop);
  } else {
    int Offset = Dice.oneIn(2) ? 0 : int8_t(Dice.between(0, UINT8_MAX));
    Add(T.LongNop)
        .addReg(Dice.pick(T.Bases), RegState::Undef)
        .addImm(1)
        .addReg(0)
        .addImm(Offset)
        .addReg(0);
  }
}

void diversify::reencode(MachineInstr &MI) {
  if (unsigned Other = table(MI).OtherEncoding.lookup(MI.getOpcode()))
    MI.setDesc(MI.getMF()->getSubtarget().getInstrInfo()->get(Other));
}
