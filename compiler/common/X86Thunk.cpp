#include "common/X86Thunk.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCInstBuilder.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

namespace {

struct ThunkNames {
  explicit ThunkNames(const TargetMachine &TM);

  unsigned BranchTarget, LoadAddress, Load, Xor32, Jump;
  MCRegister RIP, RAX, R9, R9D;
};

} // namespace

template <typename Table>
static unsigned numberOf(StringRef Name, const Table &Info, unsigned Count) {
  for (unsigned Number = 0; Number < Count; ++Number)
    if (Name == Info.getName(Number))
      return Number;
  reportFatalInternalError("hauberk: this LLVM has no X86::" + Name);
}

ThunkNames::ThunkNames(const TargetMachine &TM) {
  auto Opcode = [&Info = *TM.getMCInstrInfo()](StringRef Name) {
    return numberOf(Name, Info, Info.getNumOpcodes());
  };
  auto Register = [&Info = *TM.getMCRegisterInfo()](StringRef Name) {
    return numberOf(Name, Info, Info.getNumRegs());
  };
  BranchTarget = Opcode("ENDBR64");
  LoadAddress = Opcode("LEA64r");
  Load = Opcode("MOV64rm");
  Xor32 = Opcode("XOR32rr");
  Jump = Opcode("JMP_1");
  RIP = Register("RIP");
  RAX = Register("RAX");
  R9 = Register("R9");
  R9D = Register("R9D");
}

void x86::writePersonalityThunk(AsmPrinter &Printer, const MCSymbol &Shape,
                                const MCSymbol *Real, const MCSymbol &Routine) {
  static const ThunkNames N(Printer.TM);
  MCContext &Context = Printer.OutContext;
  auto Write = [&](const MCInst &Instruction) {
    Printer.OutStreamer->emitInstruction(Instruction,
                                         *Printer.TM.getMCSubtargetInfo());
  };
  // A memory operand is base, scale, index, displacement and segment.
  auto WriteRelative = [&](unsigned Opcode, MCRegister To, const MCExpr *At) {
    MCInstBuilder Instruction(Opcode);
    Instruction.addReg(To).addReg(N.RIP).addImm(1).addReg(0);
    Write(Instruction.addExpr(At).addReg(0));
  };

  Write(MCInstBuilder(N.BranchTarget));
  WriteRelative(N.LoadAddress, N.RAX, MCSymbolRefExpr::create(&Shape, Context));
  if (Real) {
    std::optional<uint32_t> InGOT =
        Printer.MAI->getSpecifierForName("GOTPCREL");
    if (!InGOT)
      reportFatalInternalError("hauberk: this LLVM has no @GOTPCREL");
    WriteRelative(N.Load, N.R9, MCSymbolRefExpr::create(Real, *InGOT, Context));
  } else {
    Write(MCInstBuilder(N.Xor32).addReg(N.R9D).addReg(N.R9D).addReg(N.R9D));
  }
  Write(MCInstBuilder(N.Jump).addExpr(
      MCSymbolRefExpr::create(&Routine, Context)));
}
