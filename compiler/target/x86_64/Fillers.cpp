// The instructions that `diversify` inserts or re-encodes.

#include "target/x86_64/X86.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

bool X86::clingsToPrevious(const MachineInstr &MI) const {
  // The processor fuses a comparison with its branch.
  return isLandingPad(MI) || MI.isConditionalBranch();
}

/// A guess: LLVM knows the size only once it has been emitted.
unsigned X86::estimateSize(const MachineInstr &MI) const {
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
    int64_t Number = Operand.isImm() ? Operand.getImm() : INT32_MAX;
    // A scale of 1 and a displacement of 0 take no byte.
    if (Number != 0 && Number != 1)
      Size += isInt<8>(Number) ? 1 : isInt<32>(Number) ? Word : 2 * Word;
  }
  return Size;
}

void X86::insertFiller(const Cursor &Code, DeadRegisters Dead,
                       Random &Dice) const {
  // These need no prefix byte.
  static const MCRegister Operands[] = {
      REGISTER("EAX"), REGISTER("ECX"), REGISTER("EDX"), REGISTER("ESI"),
      REGISTER("EDI"), REGISTER("EBX"), REGISTER("EBP"), REGISTER("ESP")};
  // A `nopl` on rdi is a note to the runtime.
  static const MCRegister Bases[] = {REGISTER("RAX"), REGISTER("RCX"),
                                     REGISTER("RDX"), REGISTER("RSI"),
                                     REGISTER("RBX")};
  if (Dead.Fillable && Dice.oneIn(2)) {
    MCRegister Result = Dead.pick(registers().Fillable, Dice);
    Code.add(OPCODE("MOV32rr"))
        .addDef(Result, RegState::Dead)
        .addReg(Dice.pick(Operands), RegState::Undef);
  } else if (Dead.Flags && !Dice.oneIn(4)) {
    Code.add(Dice.oneIn(2) ? OPCODE("TEST32rr") : OPCODE("CMP32rr"))
        .addReg(Dice.pick(Operands), RegState::Undef)
        .addReg(Dice.pick(Operands), RegState::Undef);
  } else if (Dice.oneIn(2)) {
    Code.add(OPCODE("NOOP"));
  } else {
    int Offset = Dice.oneIn(2) ? 0 : int8_t(Dice.between(0, UINT8_MAX));
    Home Operand = Home::at(Dice.pick(Bases), Offset);
    Operand.Base.setIsUndef();
    addAddress(Code.add(OPCODE("NOOPL")), Operand);
  }
}

/// Most operations on two registers have two encodings.
void X86::reencode(MachineInstr &MI) const {
  static const DenseMap<unsigned, unsigned> Others = [] {
    DenseMap<unsigned, unsigned> All;
    for (std::string Verb : {"ADD", "AND", "CMP", "MOV", "OR", "SUB", "XOR"})
      for (const char *Form : {"32rr", "64rr"})
        All[names().opcode(Verb + Form)] = names().opcode(Verb + Form + "_REV");
    return All;
  }();
  if (unsigned Other = Others.lookup(MI.getOpcode()))
    MI.setDesc(MI.getMF()->getSubtarget().getInstrInfo()->get(Other));
}
