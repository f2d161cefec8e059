// Writes each function's record of protections (docs/formats.md).

#include "common/Record.h"

#include "abi/records.h"
#include "common/PrinterHook.h"
#include "target/Libc.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

namespace {

constexpr StringLiteral ChecksMetadata = "hauberk.checks";

class RecordWriter : public AsmPrinterHandler {
public:
  explicit RecordWriter(AsmPrinter &Printer) : Printer(Printer) {}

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
  void emitEntry(const MachineFunction &MF, StringRef Section,
                 function_ref<void()> Emit);
  MCSection *sectionFor(const MCSectionELF &Code, StringRef Name);
  void emitChecks(const MachineFunction &MF);
  MCSymbol *stringFor(const MDString &Text);

  AsmPrinter &Printer;
  /// By their code and their name.
  DenseMap<std::pair<const MCSection *, StringRef>, MCSection *> Sections;
  DenseMap<const MDString *, MCSymbol *> Strings;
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
  return (S.Recovering ? RECORD_RECOVER : 0) |
         (S.CoversFramePointer ? RECORD_FRAME_POINTER : 0) |
         (Protector ? RECORD_STACK_PROTECTOR : 0) |
         (MF.getFrameInfo().hasStackProtectorIndex() ? RECORD_CANARY : 0) |
         (F.hasFnAttribute("probe-stack") ? RECORD_STACK_CLASH : 0) |
         (S.Strict ? RECORD_STRICT : 0) | (Cookie ? RECORD_COOKIE : 0) |
         S.FortifyLevel << RECORD_FORTIFY_SHIFT |
         std::min<unsigned>(S.PointerChecks, RECORD_HIGHEST_COUNT)
             << RECORD_CHECKS_SHIFT |
         std::min<unsigned>(S.ForeignChecks, RECORD_HIGHEST_COUNT)
             << RECORD_FOREIGN_SHIFT;
}

/// The code refers to its records, which is the one tie that every linker's
/// --gc-sections follows: gold and mold ignore SHF_LINK_ORDER. Twin functions
/// can still be folded. lld folds their records with them, and gold compares
/// the records' bytes, as it does for a mergeable section. No linker merges
/// such a section if it has relocations. A group keeps `ld -r` from joining the
/// records of several sections, which could then only be dropped together.
MCSection *RecordWriter::sectionFor(const MCSectionELF &Code, StringRef Name) {
  MCSection *&Records = Sections[{&Code, Name}];
  if (Records)
    return Records;
  const MCSymbolELF *Group = Code.getGroup();
  unsigned ID = Sections.size();
  if (!Group && &Code != Printer.getObjFileLowering().getTextSection()) {
    Group = static_cast<const MCSymbolELF *>(Printer.CurrentFnSym);
    ID = MCSection::NonUniqueID; // LLVM's assembler takes no other with it
  }
  Records = Printer.OutContext.getELFSection(
      Name, ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | ELF::SHF_MERGE | (Group ? ELF::SHF_GROUP : 0),
      RECORD_SIZE, Group, Code.isComdat(), ID, nullptr);
  return Records;
}

void RecordWriter::emitEntry(const MachineFunction &MF, StringRef Section,
                             function_ref<void()> Emit) {
  MCStreamer &Out = *Printer.OutStreamer;
  Out.switchSection(
      sectionFor(*static_cast<MCSectionELF *>(MF.getSection()), Section));
  Out.emitValueToAlignment(Align(4));
  MCSymbol *Entry = label();
  Emit();
  Out.switchSection(MF.getSection());
  Out.emitRelocDirective(*MCSymbolRefExpr::create(Start, Printer.OutContext),
                         "BFD_RELOC_NONE",
                         MCSymbolRefExpr::create(Entry, Printer.OutContext));
}

MCSymbol *RecordWriter::stringFor(const MDString &Text) {
  MCSymbol *&Label = Strings[&Text];
  if (Label)
    return Label;
  MCStreamer &Out = *Printer.OutStreamer;
  Out.pushSection();
  Out.switchSection(Printer.OutContext.getELFSection(
      ".rodata.str1.1", ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | ELF::SHF_MERGE | ELF::SHF_STRINGS, /*EntrySize=*/1));
  Label = label();
  Out.emitBytes(Text.getString().str() + '\0');
  Out.popSection();
  return Label;
}

void RecordWriter::emitChecks(const MachineFunction &MF) {
  SmallVector<MDNode *> Rows;
  MF.getFunction().getMetadata(ChecksMetadata, Rows);
  for (const MDNode *Row : Rows) {
    MCSymbol *Name = stringFor(*cast<MDString>(Row->getOperand(0)));
    emitEntry(MF, CHECKS_SECTION, [&] {
      Printer.emitLabelDifference(Start, label(), sizeof(int32_t));
      Printer.emitLabelDifference(Name, label(), sizeof(int32_t));
      for (const MDOperand &Number : drop_begin(Row->operands()))
        Printer.OutStreamer->emitInt32(
            mdconst::extract<ConstantInt>(Number)->getZExtValue());
    });
  }
}

void hauberk::recordChecks(Function &F, uint32_t Node, StringRef Name,
                           unsigned Count) {
  LLVMContext &Context = F.getContext();
  auto Number = [&](uint32_t Value) {
    return ConstantAsMetadata::get(
        ConstantInt::get(Type::getInt32Ty(Context), Value));
  };
  F.addMetadata(ChecksMetadata,
                *MDNode::get(Context, {MDString::get(Context, Name),
                                       Number(Node), Number(Count)}));
}

void RecordWriter::endFunction(const MachineFunction *MF) {
  Settings S = Settings::of(MF->getFunction());
  // The kernel's linker script has no place for records.
  if (!S.Requested || Printer.TM.getCodeModel() == CodeModel::Kernel)
    return;
  bool Exempt = S.Method >= METHOD_EXEMPT_ATTRIBUTE;
  MCStreamer &Out = *Printer.OutStreamer;
  Out.pushSection();
  Out.switchSection(MF->getSection());
  MCSymbol *End = label();
  emitEntry(*MF, RECORD_SECTION, [&] {
    Out.emitInt8(RECORD_VERSION);
    Out.emitInt8(S.Method);
    Out.emitInt8((S.recorded() & ~(Exempt ? Returns : 0)) |
                 (S.LacksWindow ? RECORD_NO_WINDOW : 0));
    bool HasFortify = Libc::of(Printer.TM.getTargetTriple()).hasFortify();
    Out.emitInt8(
        (S.Recovering ? (Returns | Pointers | Cookies) & ~S.Recovering : 0) |
        (HasFortify ? 0 : RECORD_NO_FORTIFY));
    Printer.emitLabelDifference(Start, label(), sizeof(int32_t));
    Printer.emitLabelDifference(End, Start, sizeof(uint32_t));
    Out.emitInt32(flags(*MF, S));
  });
  emitChecks(*MF);
  Out.popSection();
}

static const CodeGenStep<PrinterHook<RecordWriter>>
    RecordsStep("hauberk-records");
