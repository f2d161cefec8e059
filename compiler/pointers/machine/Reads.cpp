#include "pointers/machine/Reads.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

Reads::Reads(MachineFunction &MF)
    : MF(MF), CPU(Processor::of(MF)), TII(*MF.getSubtarget().getInstrInfo()),
      TRI(*MF.getSubtarget().getRegisterInfo()) {}

Location Reads::whole(Register R) const { return CPU.whole(R.asMCReg(), TRI); }

bool Reads::isCall(const MachineInstr &MI) const {
  if (MI.isInlineAsm())
    return !CPU.ownAssembly(MI) &&
           CPU.namesCallOrStack(
               MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName());
  return MI.isCall() || CPU.hidesRegisterUse(MI);
}

SmallVector<Location, 3> Reads::inputsOf(const MachineInstr &MI) const {
  SmallVector<Location, 3> Found;
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  for (const MachineOperand &Operand : MI.explicit_operands()) {
    if (Operand.isFI() && Operand.getIndex() >= 0 && MI.mayLoad() &&
        Frame.isSpillSlotObjectIndex(Operand.getIndex()) &&
        Frame.getObjectSize(Operand.getIndex()) >= int64_t(sizeof(uint64_t)))
      Found.push_back(Register::index2StackSlot(Operand.getIndex()));
    else if (Operand.isReg() && Operand.getReg() && Operand.readsReg() &&
             !MF.getRegInfo().isReserved(Operand.getReg()))
      Found.push_back(whole(Operand.getReg()));
  }
  return Found;
}

Location Reads::copiedBy(const MachineInstr &MI) const {
  int Slot = 0;
  std::optional<DestSourcePair> Copy = TII.isCopyInstr(MI);
  Register Moved =
      Copy ? Copy->Source->getReg() : TII.isStoreToStackSlot(MI, Slot);
  if (!Copy && !Moved)
    Moved = TII.isLoadFromStackSlot(MI, Slot);
  SmallVector<Location, 3> Inputs = inputsOf(MI);
  return Moved && Inputs.size() == 1 &&
                 is_contained(CPU.registers().General, Moved.asMCReg())
             ? Inputs.front()
             : Location();
}

bool Reads::writes(const MachineInstr &MI, Location Where) const {
  if (!Where.isStack())
    return !MI.isKill() && MI.modifiesRegister(Where, &TRI);
  auto IsThere = [&](const MachineOperand &Operand) {
    return Operand.isFI() && Operand.getIndex() == Where.stackSlotIndex();
  };
  // A call or a push stores too, but elsewhere.
  return any_of(MI.operands(), IsThere) &&
         any_of(MI.memoperands(), std::mem_fn(&MachineMemOperand::isStore)) &&
         !MI.modifiesRegister(CPU.registers().StackPointer, &TRI);
}

Ways Reads::waysTo(Access Read) const {
  auto [Reader, Where] = Read;
  using Point = MachineBasicBlock::reverse_iterator;
  Ways Found;
  SmallVector<std::pair<MachineBasicBlock *, Point>> Work{
      {Reader->getParent(), std::next(Point(Reader))}};
  SmallDenseSet<std::pair<MachineBasicBlock *, unsigned>, 16> Seen;
  while (!Work.empty()) {
    auto [Block, At] = Work.pop_back_val();
    for (; At != Block->rend() && !writes(*At, Where); ++At)
      if (isCall(*At))
        Found.Calls.insert(&*At);
    if (At != Block->rend()) {
      Found.Writers.insert(&*At);
      continue;
    }
    if (Block->isEntryBlock() && !Where.isStack())
      Found.Writers.insert(nullptr);
    Found.Unwinds |= Block->isEHPad();
    for (MachineBasicBlock *Before : Block->predecessors()) {
      // An exception leaves a block at its last call.
      Point End = find_if(reverse(*Before),
                          [](const MachineInstr &MI) { return MI.isCall(); });
      if (!Block->isEHPad() || End == Before->rend())
        End = Before->rbegin();
      if (Seen.insert({Before, Block->isEHPad()}).second)
        Work.push_back({Before, End});
    }
  }
  return Found;
}

bool Reads::isConstant(const MachineInstr &MI) const {
  return MI.getDesc().isRematerializable() && MI.getNumExplicitDefs() == 1 &&
         !MI.isCopy() && !MI.isImplicitDef() &&
         (!MI.mayLoad() || MI.isDereferenceableInvariantLoad()) &&
         all_of(MI.explicit_uses(), [&](const MachineOperand &Operand) {
           if (!Operand.isReg())
             return !Operand.isFI();
           return !Operand.getReg() ||
                  Operand.getReg() == TRI.getProgramCounter();
         });
}

MachineInstr *Reads::constantAt(Access Read) const {
  MachineInstr *Known = nullptr;
  SmallSetVector<Access, 8> Work;
  Work.insert(Read);
  for (size_t Next = 0; Next < Work.size(); ++Next) {
    Ways Found = waysTo(Work[Next]);
    for (MachineInstr *Writer : Found.Writers) {
      if (Location From = Writer ? copiedBy(*Writer) : Location())
        Work.insert({Writer, From});
      else if (!Writer || !isConstant(*Writer) ||
               (Known &&
                !Known->isIdenticalTo(*Writer, MachineInstr::IgnoreDefs)))
        return nullptr;
      else
        Known = Writer;
    }
  }
  return Known;
}
