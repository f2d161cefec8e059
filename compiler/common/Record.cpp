#include "common/Record.h"

#include "common/Canary.h"
#include "common/PrinterHook.h"
#include "common/Settings.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

namespace {

constexpr uint8_t RecordVersion = 1;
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
  MCSection *sectionFor(const MCSectionELF &Code) const;

  AsmPrinter &Printer;
  std::shared_ptr<const ReturnsOutcome> Outcome;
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
  return (S.Recover ? RecoverFlag : 0) |
         (Outcome->CoversFramePointer ? FramePointerFlag : 0) |
         (Protector ? StackProtectorFlag : 0) |
         (MF.getFrameInfo().hasStackProtectorIndex() ? CanaryFlag : 0) |
         (F.hasFnAttribute("probe-stack") ? StackClashFlag : 0) |
         (S.Strict ? StrictFlag : 0) | (Cookie ? CookieFlag : 0) |
         S.FortifyLevel << FortifyShift |
         std::min(S.PointerChecks, HighestCount) << ChecksShift |
         std::min(S.ForeignChecks, HighestCount) << ForeignShift;
}

MCSection *RecordWriter::sectionFor(const MCSectionELF &Code) const {
  const MCSymbolELF *Group = Code.getGroup();
  return Printer.OutContext.getELFSection(
      ".hauberk.functions", ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | ELF::SHF_LINK_ORDER | (Group ? ELF::SHF_GROUP : 0),
      /*EntrySize=*/0, Group, Code.isComdat(), Code.getUniqueID(),
      static_cast<const MCSymbolELF *>(Code.getBeginSymbol()));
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
  Out.emitInt8(RecordVersion);
  Out.emitInt8(static_cast<uint8_t>(Outcome->Method));
  Out.emitInt16(S->recorded() & ~(Exempt ? Returns : 0));
  Printer.emitLabelDifference(Start, label(), sizeof(int32_t));
  Printer.emitLabelDifference(End, Start, sizeof(uint32_t));
  Out.emitInt32(flags(*MF, *S));
  Out.popSection();
}

Pass *hauberk::createRecordPass(std::shared_ptr<const ReturnsOutcome> Outcome) {
  return new PrinterHook<RecordWriter, ReturnsOutcome>("Hauberk records",
                                                       std::move(Outcome));
}
