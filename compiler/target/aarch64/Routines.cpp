// How the routines of the runtime are called.

#include "common/IR.h"
#include "common/Versions.h"
#include "target/aarch64/Arm64.h"

#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::aarch64;

MachineInstrBuilder Arm64::call(const Cursor &Code, StringRef Routine) const {
  Module &M = *Code.Block->getParent()->getFunction().getParent();
  return Code.add(OPCODE("BL")).addGlobalAddress(&runtimeFunction(M, Routine));
}

/// Only the assembler knows LLVM's numbers for such operands as `:got:`.
static void assemble(AsmPrinter &Printer, const std::string &Text) {
  SourceMgr Source;
  Source.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(Text), SMLoc());
  std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Source, Printer.OutContext, *Printer.OutStreamer,
                        referenceTo(Printer.MAI)));
  std::unique_ptr<MCTargetAsmParser> Own(
      createTargetParser(Printer.TM, *Parser));
  Parser->setTargetParser(*Own);
  if (Parser->Run(/*NoInitialTextSection=*/true, /*NoFinalize=*/true))
    reportFatalInternalError("hauberk: cannot assemble " + Twine(Text));
}

void Arm64::writePersonalityThunk(AsmPrinter &Printer, const MCSymbol &Shape,
                                  const MCSymbol *Real,
                                  const MCSymbol &Routine) const {
  std::string FindReal = "mov x6, xzr";
  if (Real)
    FindReal = formatv(R"(adrp x6, :got:"{0}"; ldr x6, [x6, :got_lo12:"{0}"])",
                       Real->getName());
  assemble(
      Printer,
      formatv(R"(bti c; adrp x5, "{0}"; add x5, x5, :lo12:"{0}"; {1}; b {2})",
              Shape.getName(), FindReal, Routine.getName()));
}

static std::string setNumber(StringRef Register, uint64_t Number) {
  std::string Code = formatv("mov {0}, #{1}", Register, uint16_t(Number));
  for (unsigned Shift : {16, 32, 48})
    if (auto Part = uint16_t(Number >> Shift))
      Code += formatv("\n\tmovk {0}, #{1}, lsl #{2}", Register, Part, Shift);
  return Code;
}

static std::string setThird(uint64_t Number) {
  return setNumber("x11", Number);
}
static std::string setSalt(uint64_t Salt) { return setNumber("w14", Salt); }

static std::string spellClaim(unsigned Kind, StringRef Register) {
  return formatv("orr xzr, {0}, xzr, lsl #{1}", Register, Kind);
}

static std::string spellFetch(uint64_t Mask) {
  return "and $1, $1, " + (Mask ? "#" + std::to_string(Mask) : "xzr") +
         "\n\tadrp $0, $3\n\tadd $0, $0, :lo12:$3\n\tldr $0, [$0, $1, lsl #3]";
}

const Syntax &Arm64::syntax() const {
  static constexpr Syntax Only{"//",
                               "bl",
                               {"{x12}", "{x13}", "{x11}", "{x15}"},
                               "~{x14},~{x16},~{x17},~{lr},~{v30},~{v31},~{cc}",
                               "{@cceq}",
                               "S",
                               "adrp x15, $3\n\tadd x15, x15, :lo12:$3",
                               "",
                               setThird,
                               setSalt,
                               spellClaim,
                               spellFetch};
  return Only;
}
