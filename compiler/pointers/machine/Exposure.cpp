#include "pointers/machine/Exposure.h"

#include "abi/pointers.h"

#include "llvm/ADT/IntEqClasses.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

namespace {

/// What a value is needed as.
enum class Need : uint8_t {
  Code,
  Table,
  /// It is trusted from here on, so how it was computed does not matter.
  Arrival,
};

class Search {
public:
  Search(MachineFunction &MF, const Reads &Flow)
      : MF(MF), Flow(Flow), CPU(Processor::of(MF)) {}
  Exposure run();

private:
  void need(Access Read, Need As);
  void needInputs(MachineInstr &MI, Need As);
  void start(MachineInstr &MI);
  void follow(Access Read, Need As);
  void followWriter(MachineInstr &Writer, Location Where, Need As);
  void joinWebs();

  MachineFunction &MF;
  const Reads &Flow;
  const Processor &CPU;
  DenseSet<std::pair<Access, unsigned>> Seen;
  SmallVector<std::pair<Access, Need>> Work;
  MapVector<Access, Web> Exposed;
  Exposure Result;
};

} // namespace

void Search::need(Access Read, Need As) {
  if (Seen.insert({Read, unsigned(As)}).second)
    Work.push_back({Read, As});
}

/// The index of a jump table is bounded instead.
void Search::needInputs(MachineInstr &MI, Need As) {
  SmallVector<Location, 3> Inputs = Flow.inputsOf(MI);
  bool IsOnSlot = any_of(Inputs, std::mem_fn(&Location::isStack));
  bool IsSwitch = CPU.readsJumpTable(MI);
  Location Index = IsSwitch ? CPU.indexRegister(MI) : MCRegister();
  for (Location Input : Inputs)
    if (Input != Index)
      need({&MI, Input},
           (IsSwitch || MI.mayLoad()) && !IsOnSlot ? Need::Table : As);
}

void Search::start(MachineInstr &MI) {
  if (std::optional<OwnAssembly> Own = CPU.ownAssembly(MI)) {
    if (Own->Needs)
      need({&MI, Flow.whole(Own->Needs)},
           Own->Claim == CLAIM_ARRIVED ? Need::Arrival
           : Own->Claim == CLAIM_TABLE ? Need::Table
                                       : Need::Code);
  } else if (MI.isCall() && MI.getNumOperands() &&
             MI.getOperand(0).isSymbol() &&
             CPU.isIndirectThunk(MI.getOperand(0).getSymbolName())) {
    need({&MI, CPU.registers().Tag}, Need::Code);
  } else if ((MI.isCall() && !MI.isVariadic()) || MI.isIndirectBranch()) {
    needInputs(MI, Need::Code);
  }
}

void Search::followWriter(MachineInstr &Writer, Location Where, Need As) {
  if (Location From = Flow.copiedBy(Writer))
    return need({&Writer, From}, As);
  if (Flow.isConstant(Writer))
    Result.Sources.insert(&Writer);
  if (Where.isStack())
    Result.Folded.insert(&Writer);
  // What a call or a routine answers is trusted, and a claim is a start.
  else if (As != Need::Arrival && !Writer.isInlineAsm() && !Flow.isCall(Writer))
    needInputs(Writer, As);
}

void Search::follow(Access Read, Need As) {
  auto [Reader, Where] = Read;
  if (Where.isStack() && !Flow.copiedBy(*Reader))
    return (void)Result.Folded.insert(Reader);
  Ways Found = Flow.waysTo(Read);
  bool IsExposed =
      Where.isStack() || (!Found.Calls.empty() &&
                          is_contained(CPU.registers().General, Where.id()));
  if (MachineInstr *Constant = IsExposed ? Flow.constantAt(Read) : nullptr) {
    Result.Constants[Read] = Constant;
    return;
  }
  for (MachineInstr *Writer : Found.Writers)
    if (Writer)
      followWriter(*Writer, Where, As);
  if (!IsExposed)
    return;
  Web &Own = Exposed[Read];
  Own = {Where, {Reader}, std::move(Found), Own.MayBeCode || As != Need::Table};
}

void Search::joinWebs() {
  IntEqClasses Classes(Exposed.size());
  DenseMap<Access, unsigned> FirstRead;
  for (auto [Number, Each] : enumerate(Exposed.values()))
    for (MachineInstr *Writer : Each.All.Writers)
      Classes.join(
          Number,
          FirstRead.try_emplace({Writer, Each.Where}, Number).first->second);
  Classes.compress();
  Result.Webs.resize(Classes.getNumClasses());
  for (auto [Number, Each] : enumerate(Exposed.values())) {
    Web &Whole = Result.Webs[Classes[Number]];
    Whole.Where = Each.Where;
    Whole.Readers.append(Each.Readers);
    Whole.All.Writers.insert_range(Each.All.Writers);
    Whole.All.Calls.insert_range(Each.All.Calls);
    Whole.All.Unwinds |= Each.All.Unwinds;
    Whole.MayBeCode |= Each.MayBeCode;
  }
}

Exposure Search::run() {
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &MI : Block)
      start(MI);
  while (!Work.empty()) {
    auto [Read, As] = Work.pop_back_val();
    follow(Read, As);
  }
  joinWebs();
  return std::move(Result);
}

Exposure pointers::findExposure(MachineFunction &MF, const Reads &Flow) {
  return Search(MF, Flow).run();
}
