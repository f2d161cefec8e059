// Compares the index of each jump table with the table's size, right before the
// load. LLVM leaves that out where the default cannot be reached or the index
// is masked, and otherwise may spill the index between the two.

#include "common/Borrow.h"
#include "common/Step.h"
#include "pointers/machine/Reads.h"

#include "llvm/CodeGen/MachineJumpTableInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

/// The number of entries of the table that this loads from.
static size_t tableSize(const Reads &Flow, MachineInstr &Load, Location Index) {
  SmallSetVector<MachineInstr *, 8> Work;
  Work.insert(&Load);
  for (size_t Next = 0; Next < Work.size(); ++Next) {
    MachineInstr *MI = Work[Next];
    if (!MI)
      continue;
    for (const MachineOperand &Operand : MI->explicit_uses())
      if (Operand.isJTI())
        return Load.getMF()
            ->getJumpTableInfo()
            ->getJumpTables()[Operand.getIndex()]
            .MBBs.size();
    for (Location Input : Flow.inputsOf(*MI))
      if (MI != &Load || Input != Index)
        Work.insert_range(Flow.waysTo({MI, Input}).Writers);
  }
  return 0;
}

/// The nearest instruction, at or before the load, that finds the index set and
/// the flags dead.
static MachineInstr *pointFor(MachineInstr &Load, MCRegister Index) {
  const MachineFunction &MF = *Load.getMF();
  for (MachineInstr *MI = &Load;;) {
    if (!Borrowed(Cursor(*MI)).isLive(Processor::of(MF).registers().Flags))
      return MI;
    MI = MI->getPrevNode();
    if (!MI || MI->isCall() ||
        MI->modifiesRegister(Index, MF.getSubtarget().getRegisterInfo()))
      return nullptr;
  }
}

static void bound(MachineInstr &At, MCRegister Index, size_t Size) {
  MachineBasicBlock &Head = *At.getParent();
  MachineFunction &MF = *Head.getParent();
  const Processor &CPU = Processor::of(MF);
  MachineBasicBlock *Alarm = MF.CreateMachineBasicBlock();
  MF.push_back(Alarm);
  CPU.callRoutine({*Alarm, Alarm->end(), At.getDebugLoc()}, "fail_jump",
                  std::nullopt);
  CPU.trap(*Alarm);

  CPU.jumpIfAbove(Cursor(At), Index, int32_t(Size - 1), *Alarm);
  Head.splitAt(*At.getPrevNode());
  Head.addSuccessor(Alarm, BranchProbability::getZero());
  Head.normalizeSuccProbs();
}

static bool boundSwitches(MachineFunction &MF, const Settings &S) {
  if (!(S.recorded() & Pointers) || !MF.getJumpTableInfo())
    return false;
  Reads Flow(MF);
  SmallVector<std::tuple<MachineInstr *, MCRegister, size_t>> Bounds;
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &Load : Block) {
      if (!Processor::of(MF).readsJumpTable(Load))
        continue;
      // The audit refuses a table that is left without a bound.
      MCRegister Index = Processor::of(MF).indexRegister(Load);
      MachineInstr *At = Index ? pointFor(Load, Index) : nullptr;
      if (size_t Size = At ? tableSize(Flow, Load, Index) : 0)
        Bounds.push_back({At, Index, Size});
    }
  for (auto [At, Index, Size] : Bounds)
    bound(*At, Index, Size);
  return !Bounds.empty();
}

static const MachineStep<boundSwitches>
    SwitchesStep("hauberk-pointers-switches");
