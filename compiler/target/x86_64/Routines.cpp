// How the routines of the runtime are called (docs/formats.md).

#include "abi/jitter.h"
#include "abi/names.h"
#include "abi/x86_64/layout.h"
#include "common/IR.h"
#include "target/x86_64/X86.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCExpr.h"
#include "llvm/MC/MCInstBuilder.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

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
    Printer.OutStreamer->emitInstruction(Instruction,
                                         *Printer.TM.getMCSubtargetInfo());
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
        Printer.MAI->getSpecifierForName("GOTPCREL");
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

static constexpr StringLiteral CallOfRoutine = "call " RUNTIME_PREFIX;

bool X86::isRoutineCall(StringRef Assembly) const {
  return Assembly.starts_with(CallOfRoutine);
}

static Value *callInAssembly(IRBuilderBase &B, StringRef Routine, Type *Result,
                             ArrayRef<Value *> Arguments,
                             const std::string &Constraints) {
  CallInst *Call =
      B.CreateCall(InlineAsm::get(typeOfCall(Result, Arguments),
                                  (CallOfRoutine + Routine).str(),
                                  Constraints + "~{r10},~{xmm15},~{flags}",
                                  /*hasSideEffects=*/true),
                   Arguments);
  Call->setDoesNotThrow();
  return Call;
}

Value *X86::callRoutine(IRBuilderBase &B, StringRef Routine,
                        ArrayRef<Value *> Operands, Answer Kind,
                        bool UsesMemory) const {
  static constexpr StringLiteral Inputs[] = {"{rax},", "{r8},", "{r9},"};
  std::string Constraints = Kind == Answer::Flag   ? "={@ccz},"
                            : Kind == Answer::Word ? "={r11},"
                                                   : "";
  SmallVector<Value *> Arguments;
  for (auto [Operand, Input] : zip_first(Operands, Inputs))
    if (Operand) {
      Constraints += Input;
      Arguments.push_back(Operand);
    }
  Constraints += Kind == Answer::Word ? "" : "~{r11},";
  Constraints += Operands.size() < std::size(Inputs) ? "~{r9}," : "";
  Constraints += UsesMemory ? "~{memory}," : "";
  auto Call = [&](Type *Result) {
    return callInAssembly(B, Routine, Result, Arguments, Constraints);
  };
  if (Kind == Answer::None)
    return Call(B.getVoidTy());
  return Kind == Answer::Flag
             ? B.CreateIsNotNull(Call(B.getInt8Ty()))
             : B.CreateZExt(Call(B.getInt32Ty()), B.getInt64Ty());
}

Value *X86::missesTag(IRBuilderBase &B, Value *Pointer, Value *Slot,
                      Value *Label) const {
  Value *Results =
      callInAssembly(B, "check", StructType::get(B.getInt8Ty(), B.getInt64Ty()),
                     {Pointer, Slot, B.CreateShl(Label, ADDRESS_BITS)},
                     "={@ccz},={r11},{rax},{r8},1,~{r9},");
  return B.CreateIsNull(B.CreateExtractValue(Results, 0));
}

/// These routines leave the shift in rdx, and its ticket in r11.
MachineInstrBuilder X86::callForShift(const Cursor &Code,
                                      StringRef Routine) const {
  MachineInstrBuilder Call = call(Code, Routine);
  for (MCRegister Scratch : {REGISTER("RAX"), REGISTER("R10"),
                             REGISTER("XMM15"), REGISTER("EFLAGS")})
    Call.addReg(Scratch, RegState::ImplicitDefine | RegState::Dead);
  return Call.addReg(REGISTER("RDX"), RegState::ImplicitDefine)
      .addReg(REGISTER("R11"), RegState::ImplicitDefine);
}

/// The routine's own return address is a stack-clash probe for the shift.
void X86::shiftStack(const Cursor &Code, StringRef Routine,
                     const Home &Ticket) const {
  MCRegister RSP = REGISTER("RSP");
  callForShift(Code, Routine);
  Code.add(OPCODE("SUB64rr")).addDef(RSP).addReg(RSP).addReg(REGISTER("RDX"));
  store(Code, Ticket, REGISTER("R11"));
}

void X86::unshiftStack(const Cursor &Code, StringRef Routine,
                       const Home &Ticket) const {
  MCRegister RSP = REGISTER("RSP"), RDX = REGISTER("RDX");
  load(Code, RDX, Ticket);
  if (Routine.empty())
    Code.add(OPCODE("AND64ri32")).addDef(RDX).addReg(RDX).addImm(SHIFT_MASK);
  else
    callForShift(Code, Routine).addReg(RDX, RegState::Implicit);
  Code.add(OPCODE("ADD64rr")).addDef(RSP).addReg(RSP).addReg(RDX);
}
