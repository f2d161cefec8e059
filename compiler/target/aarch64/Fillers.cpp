// The instructions that `diversify` inserts or re-encodes.

#include "target/aarch64/Arm64.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::aarch64;

/// The processor fuses a comparison with its branch.
bool Arm64::clingsToPrevious(const MachineInstr &MI) const {
  return MI.isConditionalBranch();
}

/// All work on 32 bits. Claims and notes, which also discard their results,
/// have 64.
void Arm64::insertFiller(const Cursor &Code, DeadRegisters Dead,
                         Random &Dice) const {
  static const unsigned Silent[] = {OPCODE("ADDWrs"), OPCODE("ANDWrs"),
                                    OPCODE("EORWrs"), OPCODE("ORRWrs")};
  static const unsigned Comparing[] = {OPCODE("ANDSWrs"), OPCODE("SUBSWrs")};
  ArrayRef<MCRegister> Fillable = registers().Fillable;
  auto Any = [&] { return Fillable[Dice.between(0, Fillable.size() - 1)]; };
  auto Add = [&](unsigned Opcode, MCRegister Result) {
    MachineInstrBuilder Filler =
        Code.add(Opcode).addDef(Result, RegState::Dead);
    Filler.addReg(Any(), RegState::Undef);
    Filler.addReg(Any(), RegState::Undef).addImm(0);
  };
  if (Dead.Fillable && Dice.oneIn(2))
    Add(Dice.pick(Silent), Dead.pick(Fillable, Dice));
  else if (Dead.Flags && !Dice.oneIn(4))
    Add(Dice.pick(Comparing), REGISTER("WZR"));
  else if (Dice.oneIn(4))
    Code.add(OPCODE("HINT")).addImm(0);
  else
    Add(Dice.pick(Silent), REGISTER("WZR"));
}

/// Swaps the operands of a commutative operation that shifts neither.
void Arm64::reencode(MachineInstr &MI) const {
  static const unsigned Commutative[] = {OPCODE("ADDWrs"), OPCODE("ADDXrs"),
                                         OPCODE("ANDWrs"), OPCODE("ANDXrs"),
                                         OPCODE("EORWrs"), OPCODE("EORXrs")};
  constexpr unsigned Shift = 3;
  if (!is_contained(Commutative, MI.getOpcode()) ||
      MI.getOperand(Shift).getImm())
    return;
  MachineOperand &A = MI.getOperand(1), &B = MI.getOperand(2);
  if (A.isUndef() || B.isUndef())
    return;
  Register First = A.getReg();
  A.setReg(B.getReg());
  B.setReg(First);
  MI.clearKillInfo();
}
