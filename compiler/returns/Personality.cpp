// Gives each protected function a personality routine that checks its frame.
//
// The exception table belongs to the function's own personality routine, and C
// has none. So the frame's shape travels in the routine's address instead: that
// of a thunk, which all functions of one shape share across the module.
//
// The unwind entry names the thunk directly, and the thunk finds the real
// routine in the GOT. LLVM would go through a writable word, `DW.ref.NAME`.

#include "common/PrinterHook.h"
#include "common/Versions.h"
#include "returns/Plan.h"
#include "target/Target.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

namespace {

struct Thunk {
  frame_shape Shape;
  /// Null if the function has no personality routine of its own.
  const MCSymbol *Real;
};

class PersonalityWriter : public AsmPrinterHandler {
public:
  PersonalityWriter(AsmPrinter &Printer, const CurrentPlan &Plans)
      : Printer(Printer), Out(*Printer.OutStreamer), Current(Plans.Value) {}

  void beginFunction(const MachineFunction *) override {}
  void endBasicBlockSection(const MachineBasicBlock &Last) override;
  void endFunction(const MachineFunction *) override {}
  void endModule() override;

private:
  void switchToGroup(const MCSymbol &Name, StringRef Prefix, unsigned Flags);
  MCSymbol *writeShape(const MCSymbol &Name, const frame_shape &Shape);
  void writeThunk(MCSymbol &Name, const Thunk &T);

  AsmPrinter &Printer;
  MCStreamer &Out;
  const Plan &Current;
  MapVector<MCSymbol *, Thunk> Thunks;
};

} // namespace

/// It spells out all that the thunk holds. gold's --gc-sections keeps the
/// section only because it has "personality" in its name.
static std::string nameOf(const Thunk &T) {
  std::string Name = "__hauberk_personality";
  const frame_shape &S = T.Shape;
  for (int32_t Field : {S.slot, S.area, S.depth, int32_t(S.flags)})
    Name += (Field < 0 ? ".m" : ".") + utostr(std::abs(int64_t(Field)));
  return T.Real ? Name + "." + T.Real->getName().str() : Name;
}

/// Each section of a function has an unwind entry, which is still open here.
/// The last personality routine that it is given counts.
void PersonalityWriter::endBasicBlockSection(const MachineBasicBlock &Last) {
  if (!Current.Unwind.Applies || !Out.hasUnfinishedDwarfFrameInfo() ||
      Printer.getModuleCFISectionType() != AsmPrinter::CFISection::EH)
    return;
  Thunk T{Current.Unwind.Shape, nullptr};
  if (Out.getDwarfFrameInfos().back().Personality) {
    const Value *Real = Last.getParent()->getFunction().getPersonalityFn();
    T.Real = Printer.getSymbol(cast<GlobalValue>(Real->stripPointerCasts()));
  } else if (Current.Commits.empty()) {
    return;
  }
  MCSymbol *Name = Printer.OutContext.getOrCreateSymbol(nameOf(T));
  Thunks.insert({Name, T});
  Out.emitCFIPersonality(Name, dwarf::DW_EH_PE_pcrel | dwarf::DW_EH_PE_sdata4);
}

void PersonalityWriter::switchToGroup(const MCSymbol &Name, StringRef Prefix,
                                      unsigned Flags) {
  Out.switchSection(Printer.OutContext.getELFSection(
      Prefix + Name.getName(), ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | ELF::SHF_GROUP | Flags, /*EntrySize=*/0, Name.getName(),
      /*IsComdat=*/true));
}

MCSymbol *PersonalityWriter::writeShape(const MCSymbol &Name,
                                        const frame_shape &Shape) {
  switchToGroup(Name, ".rodata.", 0);
  Out.emitValueToAlignment(Align::Of<frame_shape>());
  MCSymbol *Label = Printer.OutContext.getOrCreateSymbol(
      labelPrefix(referenceTo(Printer.MAI)) + Name.getName() + ".shape");
  Out.emitLabel(Label);
  Out.emitInt32(Shape.slot);
  Out.emitInt32(Shape.area);
  Out.emitInt32(Shape.depth);
  Out.emitInt32(Shape.flags);
  return Label;
}

void PersonalityWriter::writeThunk(MCSymbol &Name, const Thunk &T) {
  MCContext &Context = Printer.OutContext;
  const MCSymbol *Shape = writeShape(Name, T.Shape);
  MCSymbol *Routine = Context.getOrCreateSymbol("__hauberk_personality");
  Out.emitSymbolAttribute(Routine, MCSA_Hidden);

  switchToGroup(Name, ".text.", ELF::SHF_EXECINSTR);
  for (MCSymbolAttr Attribute : {MCSA_Weak, MCSA_Hidden, MCSA_ELF_TypeFunction})
    Out.emitSymbolAttribute(&Name, Attribute);
  Out.emitLabel(&Name);
  Out.emitCFIStartProc(/*IsSimple=*/false);
  Processor::find(Printer.TM.getTargetTriple())
      ->writePersonalityThunk(Printer, *Shape, T.Real, *Routine);
  Out.emitCFIEndProc();
  MCSymbol *End = Printer.createTempSymbol("hauberk_end");
  Out.emitLabel(End);
  Out.emitELFSize(&Name, MCBinaryExpr::createSub(
                             MCSymbolRefExpr::create(End, Context),
                             MCSymbolRefExpr::create(&Name, Context), Context));
}

void PersonalityWriter::endModule() {
  for (auto &[Name, T] : Thunks)
    writeThunk(*Name, T);
}

static const CodeGenStep<PrinterHook<PersonalityWriter, CurrentPlan>>
    PersonalityStep("hauberk-returns-personality");
