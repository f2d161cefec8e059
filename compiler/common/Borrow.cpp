#include "common/Borrow.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace hauberk;

/// LLVM makes up a register for each high half, and takes that to live through
/// a write to the low half.
static void dropHighHalves(LivePhysRegs &Live, const MachineFunction &MF) {
  SmallVector<MCRegister> Real;
  for (MCRegister Each : Live)
    if (!MF.getSubtarget().getRegisterInfo()->isArtificial(Each))
      Real.push_back(Each);
  Live.clear();
  for (MCRegister Each : Real)
    Live.addReg(Each);
}

Borrowed::Borrowed(const Cursor &Code)
    : Code(Code), CPU(Processor::of(*Code.Block->getParent())),
      Live(*Code.Block->getParent()->getSubtarget().getRegisterInfo()) {
  Live.addLiveOutsNoPristines(*Code.Block);
  for (MachineInstr &MI : reverse(make_range(Code.At, Code.Block->end())))
    if (!MI.isDebugInstr())
      Live.stepBackward(MI);
  if (CPU.registers().WritesAreWhole)
    dropHighHalves(Live, *Code.Block->getParent());
}

bool Borrowed::isLive(MCRegister R) const {
  return !Live.available(Code.Block->getParent()->getRegInfo(), R);
}

void Borrowed::take(ArrayRef<MCRegister> Wanted, ArrayRef<MCRegister> Busy) {
  const Registers &R = CPU.registers();
  SmallVector<MCRegister> Spare(R.Volatile);
  if (hasVectorRegisters(*Code.Block->getParent()))
    append_range(Spare, R.Vector);
  auto IsFree = [&](MCRegister Each) {
    return !isLive(Each) && !is_contained(Wanted, Each) &&
           !is_contained(Busy, Each) &&
           none_of(R.VectorScratch,
                   [&](auto &Names) { return Names.back() == Each; });
  };
  for (MCRegister Each : Wanted) {
    if (!isLive(Each))
      continue;
    const auto *Free = find_if(Spare, IsFree);
    if (Free == Spare.end()) {
      Saved.push_back({Each, CPU.save(Code, Each)});
      continue;
    }
    CPU.load(Code, *Free, Home::in(Each));
    Live.addReg(*Free);
    Saved.push_back({Each, Home::in(*Free)});
  }
}

void Borrowed::takeVectorScratch() {
  auto IsLive = [&](MCRegister Each) { return Live.contains(Each); };
  for (ArrayRef<MCRegister> Names : CPU.registers().VectorScratch)
    if (const auto *Widest = find_if(Names, IsLive); Widest != Names.end())
      Saved.push_back({*Widest, CPU.save(Code, *Widest)});
}

void Borrowed::giveBack(const Cursor &At) const {
  for (const auto &[Register, From] : Saved)
    From.InMemory ? CPU.restore(At, Register, From)
                  : (void)CPU.load(At, Register, From);
}
