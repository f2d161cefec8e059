// Protects the trusted values that Exposure.h finds.
//
// `hold` writes a value's *ticket*, a MAC of it, into the frame, and `recheck`
// compares. They go after the writes and before the reads, or around the calls
// in between if those run less often:
//
//     saved = argument                saved = argument
//     hold saved                      if (rare) {
//     while (count--) {                 hold saved
//       call parse                      call grow
//       recheck saved                   recheck saved
//       call *saved                   }
//     }                               call *saved

#include "abi/pointers.h"
#include "common/Borrow.h"
#include "common/Step.h"
#include "pointers/machine/Exposure.h"

#include "llvm/CodeGen/LazyMachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

#define DEBUG_TYPE "hauberk-pointers"
ALWAYS_ENABLED_STATISTIC(NumHolds, "Places that make a held pointer's ticket");
ALWAYS_ENABLED_STATISTIC(NumRechecks, "Places that compare one");
ALWAYS_ENABLED_STATISTIC(NumRemade, "Exposed constants that are made again");

namespace {

struct Ticket {
  int Slot;
  unsigned Salt;
};

/// What is done to a register: it is made anew from a constant, or else held or
/// rechecked.
struct Action {
  MCRegister Register;
  MachineInstr *Constant;
  Ticket Held;
};

using Actions = SmallVector<std::pair<MachineInstr *, Action>>;

class Holder {
public:
  Holder(MachineFunction &MF, const Settings &S,
         LazyMachineBlockFrequencyInfoPass &Frequencies)
      : MF(MF), S(S), Frequencies(Frequencies), CPU(Processor::of(MF)),
        TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Flow(MF) {}
  bool run();

private:
  bool unfold(MachineInstr &MI);
  Cursor behind(MachineInstr *MI) const;
  double frequencyOf(ArrayRef<MachineInstr *> Places) const;
  void callRoutine(const Cursor &Code, MCRegister Register, Ticket Held,
                   bool Holds);
  void pin(MachineInstr &Constant);
  void remake(const Cursor &Code, MCRegister Register, MachineInstr &Constant);
  void repair(const Cursor &Code, const Action &How);
  void planRepair(Access Read, MachineInstr *Constant, Ticket Held);
  void plan(const Web &W, unsigned Number);
  void repairRegisters();

  MachineFunction &MF;
  const Settings &S;
  LazyMachineBlockFrequencyInfoPass &Frequencies;
  const Processor &CPU;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  Reads Flow;
  DenseMap<MachineInstr *, SmallVector<Action, 1>> RepairsBefore;
  Actions RepairsBehind, HoldsBefore, HoldsBehind;
};

} // namespace

/// Has the instruction work on a register, between a reload and a spill.
bool Holder::unfold(MachineInstr &MI) {
  Cursor Code(MI);
  Borrowed Room(Code);
  SmallVector<MCRegister> Busy, Others;
  for (MCRegister R : CPU.registers().Volatile) {
    bool IsNamed = any_of(MI.operands(), [&](const MachineOperand &Operand) {
      return Operand.isReg() && TRI.regsOverlap(Operand.getReg(), R);
    });
    (IsNamed ? Busy : Others).push_back(R);
  }
  partition(Others, [&](MCRegister R) { return !Room.isLive(R); });
  SmallVector<MachineInstr *, 3> Parts;
  if (Others.empty() ||
      (Room.isLive(Others.front()) && (MI.isCall() || MI.isTerminator())) ||
      !CPU.unfold(MI, Others.front(), Parts))
    return false;
  Room.take(Others.front(), Busy);
  for (MachineInstr *Part : Parts) {
    Code.Block->insert(Code.At, Part);
    if (Part->isCall()) {
      Part->cloneInstrSymbols(MF, MI);
      if (MI.shouldUpdateAdditionalCallInfo())
        MF.moveAdditionalCallInfo(&MI, Part);
    }
  }
  Room.giveBack(Code);
  MI.eraseFromParent();
  return true;
}

/// Null is the entry. A call ends with its arguments' removal and its label.
Cursor Holder::behind(MachineInstr *MI) const {
  if (!MI)
    return {MF.front(), MF.front().begin()};
  MachineBasicBlock &Block = *MI->getParent();
  auto At = std::next(MachineBasicBlock::iterator(MI));
  while (
      At != Block.end() && MI->isCall() &&
      (At->isEHLabel() || At->getOpcode() == TII.getCallFrameDestroyOpcode()))
    ++At;
  return {Block, At, MI->getDebugLoc()};
}

double Holder::frequencyOf(ArrayRef<MachineInstr *> Places) const {
  double Sum = 0;
  for (MachineInstr *MI : Places)
    Sum += Frequencies.getBFI().getBlockFreqRelativeToEntryBlock(
        MI ? MI->getParent() : &MF.front());
  return Sum;
}

void Holder::callRoutine(const Cursor &Code, MCRegister Register, Ticket Held,
                         bool Holds) {
  ++(Holds ? NumHolds : NumRechecks);
  const Registers &R = CPU.registers();
  Borrowed Room(Code);
  SmallVector<MCRegister> Changed{R.Pointer};
  append_range(Changed, R.Destroyed);
  bool IsChanged = is_contained(Changed, Register);
  erase(Changed, Register);
  Room.take(Changed, Register);
  Room.takeVectorScratch();

  std::string Name = Holds ? "hold" : "recheck";
  if (!Holds && S.recovers(Pointers))
    Name += "_recovering";
  else if (Room.isLive(R.Flags))
    Name += "_keeping_flags";
  if (Register != R.Pointer)
    CPU.load(Code, R.Pointer, Home::in(Register));
  CPU.loadAddress(Code, R.Tag, Home::ofObject(Held.Slot));
  MachineInstrBuilder Call = CPU.callRoutine(Code, Name, Held.Salt);
  for (MCRegister Input : {R.Pointer, R.Tag})
    Call.addReg(Input, RegState::Implicit);
  // As its result, so that no later pass takes an older copy for it.
  if (!Holds)
    Call.addReg(R.Pointer, RegState::ImplicitDefine);
  R.addDestroyed(Call);
  if (!Room.isLive(R.Flags))
    Call.addReg(R.Flags, RegState::ImplicitDefine | RegState::Dead);
  if (Register != R.Pointer && (!Holds || IsChanged))
    CPU.load(Code, Register, Home::in(R.Pointer));
  Room.giveBack(Code);
}

/// With a second result, LLVM does not remove it as a repetition. The earlier
/// copy may have been in a register that a callee has saved.
void Holder::pin(MachineInstr &Constant) {
  MachineInstrBuilder(MF, Constant)
      .addReg(Flow.whole(Constant.getOperand(0).getReg()),
              RegState::ImplicitDefine);
}

void Holder::remake(const Cursor &Code, MCRegister Register,
                    MachineInstr &Constant) {
  ++NumRemade;
  MCRegister Old = Constant.getOperand(0).getReg();
  unsigned Part = TRI.getSubRegIndex(Flow.whole(Old), Old);
  TII.reMaterialize(*Code.Block, Code.At,
                    Part ? TRI.getSubReg(Register, Part) : Register, 0,
                    Constant);
  MachineInstr &New = *std::prev(Code.At);
  const MCInstrDesc &Kind = New.getDesc();
  while (New.getNumOperands() >
         Kind.getNumOperands() + Kind.implicit_defs().size())
    New.removeOperand(New.getNumOperands() - 1);
  New.setDebugLoc(Code.Location);
  pin(New);
}

void Holder::repair(const Cursor &Code, const Action &How) {
  How.Constant ? remake(Code, How.Register, *How.Constant)
               : callRoutine(Code, How.Register, How.Held, /*Holds=*/false);
}

void Holder::planRepair(Access Read, MachineInstr *Constant, Ticket Held) {
  auto [Reader, Where] = Read;
  if (Where.isStack())
    RepairsBehind.push_back(
        {Reader, {Reader->getOperand(0).getReg(), Constant, Held}});
  else
    RepairsBefore[Reader].push_back({Where, Constant, Held});
}

void Holder::plan(const Web &W, unsigned Number) {
  // A ticket of another function or web at the same address is no use.
  unsigned Salt = (xxh3_64bits(MF.getName()) + Number) * 2 & LABEL_TYPE_MASK;
  Ticket Held{MF.getFrameInfo().CreateSpillStackObject(sizeof(uint64_t),
                                                       Align::Of<uint64_t>()),
              Salt | (W.MayBeCode ? SALT_MAY_BE_OUTSIDE : 0)};
  MF.getFrameInfo().setAdjustsStack(true); // a call would overwrite a red zone

  ArrayRef<MachineInstr *> Calls = W.All.Calls.getArrayRef();
  bool RechecksAfterCalls = false, HoldsBeforeCalls = false;
  if (!W.Where.isStack() && !W.All.Unwinds &&
      all_of(Calls, [](MachineInstr *MI) { return MI->isCall(); })) {
    double AtCalls = frequencyOf(Calls),
           AtWriters = frequencyOf(W.All.Writers.getArrayRef());
    RechecksAfterCalls = std::min(AtCalls, AtWriters) + AtCalls <
                         AtWriters + frequencyOf(W.Readers);
    HoldsBeforeCalls = RechecksAfterCalls && AtCalls < AtWriters;
  }

  for (MachineInstr *Call : Calls) {
    if (HoldsBeforeCalls)
      HoldsBefore.push_back({Call, {W.Where, nullptr, Held}});
    if (RechecksAfterCalls)
      RepairsBehind.push_back({Call, {W.Where, nullptr, Held}});
  }
  for (MachineInstr *Writer : W.All.Writers) {
    if (W.Where.isStack())
      HoldsBefore.push_back({Writer, {Flow.copiedBy(*Writer), nullptr, Held}});
    else if (!HoldsBeforeCalls && (Writer || MF.front().isLiveIn(W.Where)))
      HoldsBehind.push_back({Writer, {W.Where, nullptr, Held}});
  }
  if (!RechecksAfterCalls)
    for (MachineInstr *Reader : W.Readers)
      planRepair({Reader, W.Where}, nullptr, Held);
}

/// One repair serves the later reads of its block, up to the next call.
void Holder::repairRegisters() {
  for (MachineBasicBlock &Block : MF) {
    SmallSet<MCRegister, 4> Repaired;
    for (MachineInstr &MI : Block) {
      for (const Action &How : RepairsBefore.lookup(&MI))
        if (Repaired.insert(How.Register).second)
          repair(Cursor(MI), How);
      if (Flow.isCall(MI))
        Repaired.clear();
    }
  }
}

bool Holder::run() {
  Exposure Found = findExposure(MF, Flow);
  bool Changed = false;
  while (count_if(Found.Folded, [&](auto *MI) { return unfold(*MI); })) {
    Found = findExposure(MF, Flow);
    Changed = true;
  }
  // The audit refuses what could not be unfolded.
  erase_if(Found.Webs, [&](const Web &W) {
    return W.Where.isStack() && any_of(W.All.Writers, [&](MachineInstr *MI) {
             return Found.Folded.contains(MI);
           });
  });

  for (auto [Number, W] : enumerate(Found.Webs))
    plan(W, Number);
  for (auto [Read, Constant] : Found.Constants)
    planRepair(Read, Constant, {});

  // Each goes right beside its instruction. In this order, a hold ends up after
  // the repair of what it holds.
  for (auto [MI, What] : HoldsBehind)
    callRoutine(behind(MI), What.Register, What.Held, /*Holds=*/true);
  for (auto [MI, How] : RepairsBehind)
    repair(behind(MI), How);
  repairRegisters();
  for (auto [MI, What] : HoldsBefore)
    callRoutine(Cursor(*MI), What.Register, What.Held, /*Holds=*/true);
  for (MachineInstr *Constant : Found.Sources)
    if (is_contained(CPU.registers().General,
                     Flow.whole(Constant->getOperand(0).getReg()).asMCReg()))
      pin(*Constant);
  return Changed || !Found.Webs.empty() || !Found.Sources.empty() ||
         !Found.Constants.empty();
}

static bool holdPointers(MachineFunction &MF, const Settings &S,
                         LazyMachineBlockFrequencyInfoPass &Frequencies) {
  return (S.recorded() & Pointers) && Holder(MF, S, Frequencies).run();
}

static const MachineStep<holdPointers, LazyMachineBlockFrequencyInfoPass>
    HoldStep("hauberk-pointers-hold");
