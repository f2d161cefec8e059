// x86-64, behind the interface of target/Target.h.

#ifndef HAUBERK_TARGET_X86_64_X86_H
#define HAUBERK_TARGET_X86_64_X86_H

#include "target/Names.h"
#include "target/Target.h"

namespace hauberk::x86_64 {

const Names &names();

class X86 final : public Processor, FrameEntries {
  using Processor::Block, Processor::Reg;

public:
  // X86.cpp
  static const X86 *forTriple(const llvm::Triple &);
  const Registers &registers() const override;
  Reg whole(Reg, const llvm::TargetRegisterInfo &) const override;
  Name vectorFeature() const override { return "sse2"; }
  bool isVectorAccess(Name Intrinsic, bool Stores) const override {
    return Intrinsic.starts_with("_mm") &&
           Intrinsic.contains(Stores ? "_store" : "_load");
  }
  bool marksVirtualInAdjustment() const override { return false; }
  unsigned argumentRegisters() const override { return 6; }
  unsigned argumentRegisters(const llvm::Function &) const override;
  std::optional<unsigned> passesByPointerAbove() const override { return {}; }
  unsigned vaListSize() const override { return 24; }
  bool isInterruptHandler(const llvm::Function &) const override;
  bool isIndirectThunk(Name) const override;
  bool namesCallOrStack(Name) const override;
  bool namesIndirectBranch(Name) const override;
  std::array<Name, 2> markFlags() const override;
  bool isLandingPad(const Instr &) const override;
  bool hidesRegisterUse(const Instr &) const override;
  Home returnAddress() const override;
  std::optional<int>
  returnAddressObject(llvm::MachineFunction &) const override;
  Built mark(const Cursor &) const override;
  std::optional<Home> slotAt(const Instr &) const override;
  int64_t framePointerDepth(const llvm::MachineFunction &,
                            const Home &) const override;
  bool hasScalableFrame(const llvm::Function &) const override { return false; }
  bool mayNeedBasePointer(const llvm::MachineFunction &) const override;
  bool movesReturnAddress(const Instr &) const override;

  // Instructions.cpp
  static Built addAddress(Built, const Home &);
  bool readsJumpTable(const Instr &) const override;
  Reg indexRegister(const Instr &) const override;
  Built load(const Cursor &, Reg, const Home &) const override;
  void loadAddress(const Cursor &, Reg, const Home &) const override;
  void clear(const Cursor &, Reg, bool) const override;
  Home save(const Cursor &, Reg) const override;
  void restore(const Cursor &, Reg, const Home &) const override;
  bool unfold(Instr &, Reg, llvm::SmallVectorImpl<Instr *> &) const override;
  void jumpIfDiffers(const Cursor &, const Home &, Reg, Block &) const override;
  void jumpOnZero(const Cursor &, Reg, bool, Block &) const override;
  void jumpIfAbove(const Cursor &, Reg, int32_t, Block &) const override;
  void trap(Block &) const override;
  void note(const Cursor &, int32_t) const override;

  // Routines.cpp
  Built call(const Cursor &, Name) const override;
  void writePersonalityThunk(llvm::AsmPrinter &, const llvm::MCSymbol &,
                             const llvm::MCSymbol *,
                             const llvm::MCSymbol &) const override;
  void lowerStack(const Cursor &, Reg) const override;

  // Window.cpp
  const FrameEntries *frameEntries() const override { return this; }
  void packFramePointer(const Cursor &, Reg, Block &) const override;
  void packAddress(const Cursor &, Reg, const Home &, Block &) const override;
  void add(const Cursor &, Reg, Reg, Reg) const override;
  void unpackAddress(const Cursor &, Reg, Reg) const override;
  void unpackFramePointer(const Cursor &, Reg, Reg) const override;
  void jumpIfRefused(const Cursor &Code, Block &To) const override {
    jumpIf(Code, NotEqual, To);
  }
  void prepareFrame(llvm::Function &) const override;
  void requestArea(llvm::MachineFunction &) const override;
  int64_t finishArea(llvm::MachineFunction &) const override;
  void keepOutOfFrame(llvm::MachineFunction &, Reg) const override {}

  // Assembly.cpp
  const Syntax &syntax() const override;

  // Probes.cpp
  bool mendProbes(llvm::MachineFunction &) const override;

  // Fillers.cpp
  void insertFiller(const Cursor &, DeadRegisters, Random &) const override;
  bool clingsToPrevious(const Instr &) const override;
  unsigned estimateSize(const Instr &) const override;
  void reencode(Instr &) const override;

private:
  bool isVector(Reg R) const { return is_contained(registers().Vector, R); }
  /// As they are encoded.
  enum Condition : uint8_t { Overflow = 0, Equal = 4, NotEqual = 5, Above = 7 };
  static void jumpIf(const Cursor &, Condition, Block &);
};

} // namespace hauberk::x86_64

#endif
