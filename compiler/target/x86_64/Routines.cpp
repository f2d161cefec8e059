// How the routines of the runtime are called (docs/formats.md).

#include "common/IR.h"
#include "common/Versions.h"
#include "target/x86_64/X86.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCInstBuilder.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

MachineInstrBuilder X86::call(const Cursor &Code, StringRef Routine) const {
  Module &M = *Code.Block->getParent()->getFunction().getParent();
  return Code.add(OPCODE("CALL64pcrel32"))
      .addGlobalAddress(&runtimeFunction(M, Routine));
}

void X86::writePersonalityThunk(AsmPrinter &Printer, const MCSymbol &Shape,
                                const MCSymbol *Real,
                                const MCSymbol &Routine) const {
  MCContext &Context = Printer.OutContext;
  auto Write = [&](const MCInst &Instruction) {
    Printer.OutStreamer->emitInstruction(
        Instruction, referenceTo(Printer.TM.getMCSubtargetInfo()));
  };
  auto WriteRelative = [&](unsigned Opcode, MCRegister To, const MCExpr *At) {
    MCInstBuilder Instruction(Opcode);
    Instruction.addReg(To).addReg(REGISTER("RIP")).addImm(1).addReg(0);
    Write(Instruction.addExpr(At).addReg(0));
  };

  Write(MCInstBuilder(OPCODE("ENDBR64")));
  WriteRelative(OPCODE("LEA64r"), REGISTER("RAX"),
                MCSymbolRefExpr::create(&Shape, Context));
  if (Real) {
    std::optional<uint32_t> InGOT =
        referenceTo(Printer.MAI).getSpecifierForName("GOTPCREL");
    if (!InGOT)
      reportFatalInternalError("hauberk: this LLVM has no @GOTPCREL");
    WriteRelative(OPCODE("MOV64rm"), REGISTER("R9"),
                  MCSymbolRefExpr::create(Real, *InGOT, Context));
  } else {
    MCRegister R9D = REGISTER("R9D");
    Write(MCInstBuilder(OPCODE("XOR32rr")).addReg(R9D).addReg(R9D).addReg(R9D));
  }
  Write(MCInstBuilder(OPCODE("JMP_1"))
            .addExpr(MCSymbolRefExpr::create(&Routine, Context)));
}

/// The return address of the routine that drew it has probed the stack.
void X86::lowerStack(const Cursor &Code, MCRegister By) const {
  MCRegister RSP = REGISTER("RSP");
  Code.add(OPCODE("SUB64rr")).addDef(RSP).addReg(RSP).addReg(By);
}
