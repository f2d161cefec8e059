// arm64, behind the interface of target/Target.h. docs/arm64-formats.md lists
// its registers and instructions.

#ifndef HAUBERK_TARGET_AARCH64_ARM64_H
#define HAUBERK_TARGET_AARCH64_ARM64_H

#include "target/Names.h"
#include "target/Target.h"

#include "llvm/CodeGen/MachineFrameInfo.h"

namespace hauberk::aarch64 {

const Names &names();

class Arm64 final : public Processor {
public:
  // Arm64.cpp
  static const Arm64 *forTriple(const llvm::Triple &);
  const Registers &registers() const override;
  Reg whole(Reg, const llvm::TargetRegisterInfo &) const override;
  Name vectorFeature() const override { return "neon"; }
  bool isVectorAccess(Name Intrinsic, bool Stores) const override {
    Intrinsic.consume_front("__builtin_neon_");
    return Intrinsic.starts_with(Stores ? "vst1" : "vld1");
  }
  bool marksVirtualInAdjustment() const override { return true; }
  unsigned argumentRegisters() const override { return 8; }
  unsigned argumentRegisters(const llvm::Function &) const override;
  std::optional<unsigned> passesByPointerAbove() const override { return 16; }
  unsigned vaListSize() const override { return 32; }
  bool isInterruptHandler(const llvm::Function &) const override {
    return false;
  }
  bool isIndirectThunk(Name) const override { return false; }
  bool namesCallOrStack(Name) const override;
  bool namesIndirectBranch(Name) const override;
  std::array<Name, 2> markFlags() const override;
  bool isLandingPad(const Instr &) const override;
  bool hidesRegisterUse(const Instr &) const override;

  // Instructions.cpp
  bool readsJumpTable(const Instr &) const override;
  Reg indexRegister(const Instr &) const override;
  Built load(const Cursor &, Reg, const Home &) const override;
  void loadAddress(const Cursor &, Reg, const Home &) const override;
  void clear(const Cursor &, Reg, bool) const override;
  Home save(const Cursor &, Reg) const override;
  void restore(const Cursor &, Reg, const Home &) const override;
  /// Only loads and stores work on memory.
  bool unfold(Instr &, Reg, llvm::SmallVectorImpl<Instr *> &) const override;
  void jumpIfDiffers(const Cursor &, const Home &, Reg, Block &) const override;
  void jumpOnZero(const Cursor &, Reg, bool, Block &) const override;
  void jumpIfAbove(const Cursor &, Reg, int32_t, Block &) const override;
  void jumpIfRefused(const Cursor &, Block &) const override;
  void trap(Block &) const override;
  void note(const Cursor &, int32_t) const override;
  void lowerStack(const Cursor &, Reg) const override;

  // Routines.cpp
  Built call(const Cursor &, Name) const override;
  void writePersonalityThunk(llvm::AsmPrinter &, const llvm::MCSymbol &,
                             const llvm::MCSymbol *,
                             const llvm::MCSymbol &) const override;
  const Syntax &syntax() const override;

  // Frame.cpp
  Home returnAddress() const override { return Home::in(registers().Link); }
  std::optional<int>
  returnAddressObject(llvm::MachineFunction &) const override {
    return std::nullopt;
  }
  /// LLVM also takes it for locals that are far from the frame pointer.
  bool mayNeedBasePointer(const llvm::MachineFunction &MF) const override {
    return MF.getFrameInfo().hasStackObjects() ||
           hasScalableFrame(MF.getFunction());
  }
  bool movesReturnAddress(const Instr &) const override { return false; }
  const FrameEntries *frameEntries() const override { return nullptr; }
  Built mark(const Cursor &) const override;
  std::optional<Home> slotAt(const Instr &) const override;
  int64_t framePointerDepth(const llvm::MachineFunction &,
                            const Home &) const override;
  bool hasScalableFrame(const llvm::Function &) const override;
  void prepareFrame(llvm::Function &) const override;
  void requestArea(llvm::MachineFunction &) const override;
  int64_t finishArea(llvm::MachineFunction &) const override;
  void keepOutOfFrame(llvm::MachineFunction &, Reg) const override;
  bool mendProbes(llvm::MachineFunction &) const override;

  // Fillers.cpp
  void insertFiller(const Cursor &, DeadRegisters, Random &) const override;
  bool clingsToPrevious(const Instr &) const override;
  /// More than its four, since few instructions have a second encoding.
  unsigned estimateSize(const Instr &) const override { return 6; }
  void reencode(Instr &) const override;

private:
  bool isVector(Reg R) const { return is_contained(registers().Vector, R); }
};

} // namespace hauberk::aarch64

#endif
