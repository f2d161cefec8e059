#include "common/Record.h"

#include "common/Canary.h"
#include "common/PrinterHook.h"
#include "common/Settings.h"
#include "layout.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

namespace {

constexpr uint32_t RecoverFlag = 1 << 0;
constexpr uint32_t FramePointerFlag = 1 << 1;
constexpr uint32_t StackProtectorFlag = 1 << 2;
constexpr uint32_t CanaryFlag = 1 << 3;
constexpr uint32_t StackClashFlag = 1 << 4;
constexpr uint32_t StrictFlag = 1 << 5;
constexpr uint32_t CookieFlag = 1 << 6;
constexpr unsigned FortifyShift = 8, ChecksShift = 10, ForeignShift = 21;
constexpr unsigned HighestCount = (1 << (ForeignShift - ChecksShift)) - 1;

class RecordWriter : public AsmPrinterHandler {
public:
  RecordWriter(AsmPrinter &Printer,
               std::shared_ptr<const ReturnsOutcome> Outcome)
      : Printer(Printer), Outcome(std::move(Outcome)) {}

  void beginFunction(const MachineFunction *) override { Start = label(); }
  void endFunction(const MachineFunction *MF) override;
  void endModule() override {}

private:
  MCSymbol *label() const {
    MCSymbol *Label = Printer.createTempSymbol("hauberk");
    Printer.OutStreamer->emitLabel(Label);
    return Label;
  }
  uint32_t flags(const MachineFunction &MF, const Settings &S) const;
  MCSection *sectionFor(const MCSectionELF &Code);

  AsmPrinter &Printer;
  std::shared_ptr<const ReturnsOutcome> Outcome;
  DenseMap<const MCSection *, MCSection *> Sections; // by their code
  MCSymbol *Start = nullptr;
};

} // namespace

uint32_t RecordWriter::flags(const MachineFunction &MF,
                             const Settings &S) const {
  const Function &F = MF.getFunction();
  bool Cookie = F.hasFnAttribute(HasCookie);
  bool Protector = Cookie || F.hasFnAttribute(StaysInBounds) ||
                   F.hasFnAttribute(Attribute::StackProtectStrong) ||
                   F.hasFnAttribute(Attribute::StackProtectReq);
  return (S.Recovering ? RecoverFlag : 0) |
         (Outcome->CoversFramePointer ? FramePointerFlag : 0) |
         (Protector ? StackProtectorFlag : 0) |
         (MF.getFrameInfo().hasStackProtectorIndex() ? CanaryFlag : 0) |
         (F.hasFnAttribute("probe-stack") ? StackClashFlag : 0) |
         (S.Strict ? StrictFlag : 0) | (Cookie ? CookieFlag : 0) |
         S.FortifyLevel << FortifyShift |
         std::min(S.PointerChecks, HighestCount) << ChecksShift |
         std::min(S.ForeignChecks, HighestCount) << ForeignShift;
}

/// The code refers to its records, which is the one tie that every linker's
/// --gc-sections follows: gold and mold ignore SHF_LINK_ORDER. Twin functions
/// can still be folded. lld folds their records with them, and gold compares
/// the records' bytes, as it does for a mergeable section. No linker merges
/// such a section if it has relocations. A group keeps `ld -r` from joining the
/// records of several sections, which could then only be dropped together.
MCSection *RecordWriter::sectionFor(const MCSectionELF &Code) {
  MCSection *&Records = Sections[&Code];
  if (Records)
    return Records;
  const MCSymbolELF *Group = Code.getGroup();
  unsigned ID = Sections.size();
  if (!Group && &Code != Printer.getObjFileLowering().getTextSection()) {
    Group = static_cast<const MCSymbolELF *>(Printer.CurrentFnSym);
    ID = MCSection::NonUniqueID; // LLVM's assembler takes no other with it
  }
  Records = Printer.OutContext.getELFSection(
      ".hauberk.functions", ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | ELF::SHF_MERGE | (Group ? ELF::SHF_GROUP : 0),
      FUNCTION_RECORD_SIZE, Group, Code.isComdat(), ID, nullptr);
  return Records;
}

void RecordWriter::endFunction(const MachineFunction *MF) {
  std::optional<Settings> S = Settings::of(MF->getFunction());
  // The kernel's linker script has no place for records.
  if (!S || Printer.TM.getCodeModel() == CodeModel::Kernel)
    return;
  bool Exempt = Outcome->Method >= ReturnsMethod::ExemptAttribute;
  MCStreamer &Out = *Printer.OutStreamer;
  Out.pushSection();
  Out.switchSection(MF->getSection());
  MCSymbol *End = label();
  Out.switchSection(sectionFor(*static_cast<MCSectionELF *>(MF->getSection())));
  Out.emitValueToAlignment(Align(4));
  MCSymbol *Record = label();
  Out.emitInt8(FUNCTION_RECORD_VERSION);
  Out.emitInt8(static_cast<uint8_t>(Outcome->Method));
  Out.emitInt8(S->recorded() & ~(Exempt ? Returns : 0));
  Out.emitInt8(S->Recovering ? (Returns | Pointers | Cookies) & ~S->Recovering
                             : 0);
  Printer.emitLabelDifference(Start, label(), sizeof(int32_t));
  Printer.emitLabelDifference(End, Start, sizeof(uint32_t));
  Out.emitInt32(flags(*MF, *S));
  Out.switchSection(MF->getSection());
  Out.emitRelocDirective(*MCSymbolRefExpr::create(Start, Printer.OutContext),
                         "BFD_RELOC_NONE",
                         MCSymbolRefExpr::create(Record, Printer.OutContext));
  Out.popSection();
}

Pass *hauberk::createRecordPass(std::shared_ptr<const ReturnsOutcome> Outcome) {
  return new PrinterHook<RecordWriter, ReturnsOutcome>("Hauberk records",
                                                       std::move(Outcome));
}
