#include "returns/Plan.h"

#include "common/Borrow.h"
#include "returns/Paths.h"
#include "target/Target.h"

#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;
using namespace hauberk;

namespace {

/// A point between instructions where the flags are dead.
struct Point {
  MachineBasicBlock *Block;
  MachineBasicBlock::iterator At;
};

class Planner {
public:
  explicit Planner(MachineFunction &MF)
      : MF(MF), MRI(MF.getRegInfo()), CPU(Processor::of(MF)),
        R(CPU.registers()), Flow(MF) {}
  Plan run();

private:
  bool canHold();
  bool commitsWithFrame();
  bool findHeldExits();
  bool findHeldEpilogues();
  bool findPoints();
  SmallVector<Point> pointsIn(MachineBasicBlock &B) const;
  std::optional<Point> commitPoint(MachineBasicBlock &B) const;
  std::optional<Point> checkPoint(MachineBasicBlock &B) const;
  void chooseWindow();
  bool changesWindowAfter(const Point &P) const;
  void markHolding();
  void placeMarkers();
  Site mark(const Point &P, bool Conditional);
  bool holdsAtExit(const MachineBasicBlock &B) const {
    return Flow.inside(B) == State::Held || Flow.inside(B) == State::Either;
  }

  MachineFunction &MF;
  const MachineRegisterInfo &MRI;
  const Processor &CPU;
  const Registers &R;
  Paths Flow;
  Plan Result;
  SmallVector<std::pair<MachineBasicBlock *, Point>> CommitPoints, CheckPoints;
  /// Each with a register that is free there.
  SmallVector<std::pair<MachineBasicBlock *, MCRegister>> HeldEpilogues;
};

} // namespace

/// Control flow that the CFG does not show, or a frame that differs from the
/// usual in ways that only committing throughout is indifferent to.
static bool isUnusual(const MachineFunction &MF) {
  const Function &F = MF.getFunction();
  if (MF.exposesReturnsTwice() || F.hasFnAttribute("zero-call-used-regs") ||
      F.getAttributes().hasAttrSomewhere(Attribute::SwiftAsync))
    return true;
  return any_of(MF, [&](const MachineBasicBlock &B) {
    return B.isInlineAsmBrIndirectTarget() || B.isMachineBlockAddressTaken() ||
           (B.isReturnBlock() &&
            Processor::of(MF).movesReturnAddress(B.back()));
  });
}

/// Whether the function's calling convention and flags let it change `R`.
static bool mayClobber(const MachineFunction &MF, MCRegister R) {
  return !preserves(MF, R) && !MF.getRegInfo().isReserved(R);
}

SmallVector<MCRegister, 2>
hauberk::freeRegisters(const MachineFunction &MF,
                       ArrayRef<MCRegister> Candidates, size_t Count) {
  SmallVector<MCRegister, 2> Free;
  for (MCRegister R : Candidates)
    if (Free.size() < Count && mayClobber(MF, R) &&
        !MF.getRegInfo().isPhysRegUsed(R, /*SkipRegMaskTest=*/true))
      Free.push_back(R);
  return Free;
}

bool Planner::canHold() {
  if (Result.Use == Window::Owned || isUnusual(MF) || Flow.commits(MF.front()))
    return false;
  size_t Words = Result.CoversFramePointer ? 2 : 1;
  Result.SpareHolders = freeRegisters(MF, R.Vector, Words);
  return Result.SpareHolders.size() == Words &&
         (R.Link ? findHeldEpilogues() : findHeldExits()) && findPoints();
}

/// Whether the link register itself can hold until the one commit.
bool Planner::commitsWithFrame() {
  MachineBasicBlock &Start = Flow.frameStart();
  return R.Link && Result.Use != Window::Owned && !isUnusual(MF) &&
         !Start.isEntryBlock() && Flow.commits(Start) && findPoints() &&
         CommitPoints.size() == 1 && CommitPoints[0].second.At == Start.begin();
}

bool Planner::findHeldEpilogues() {
  for (MachineBasicBlock &B : MF) {
    if (!Flow.endsFrame(B) || Flow.inside(B) != State::Held)
      continue;
    Borrowed Room({B, B.getFirstTerminator()});
    const auto *Scratch = find_if(R.Volatile, [&](MCRegister Candidate) {
      return mayClobber(MF, Candidate) && !Room.isLive(Candidate);
    });
    if (Scratch == R.Volatile.end() || Room.isLive(R.Flags))
      return false;
    HeldEpilogues.push_back({&B, *Scratch});
  }
  return true;
}

bool Planner::findHeldExits() {
  for (MachineBasicBlock &B : MF) {
    if (!B.isReturnBlock() || !holdsAtExit(B))
      continue;
    MachineInstr &Exit = B.back();
    const auto *Scratch = find_if(R.Volatile, [&](MCRegister Candidate) {
      return mayClobber(MF, Candidate) &&
             !Exit.readsRegister(Candidate, MRI.getTargetRegisterInfo());
    });
    if (Scratch == R.Volatile.end())
      return false;
    Result.HeldExits.push_back({&Exit, *Scratch});
  }
  return true;
}

/// Last first.
SmallVector<Point> Planner::pointsIn(MachineBasicBlock &B) const {
  SmallVector<Point> Points;
  LivePhysRegs Live(*MRI.getTargetRegisterInfo());
  Live.addLiveOutsNoPristines(B);
  for (auto At = B.end();;) {
    if ((At == B.begin() || !std::prev(At)->isTerminator()) &&
        Live.available(MRI, R.Flags))
      Points.push_back({&B, At});
    if (At == B.begin())
      return Points;
    if (!(--At)->isDebugInstr())
      Live.stepBackward(*At);
  }
}

/// The top of the block if it can be, and before whatever ends holding.
std::optional<Point> Planner::commitPoint(MachineBasicBlock &B) const {
  SmallVector<Point> Points = pointsIn(B);
  for (auto At = B.begin(); !Points.empty(); ++At) {
    if (At == Points.back().At)
      return Points.back();
    if (endsHolding(*At))
      break;
  }
  return std::nullopt;
}

/// Where the arguments of a tail call start to be stored.
static MachineInstr &startOfCallSequence(MachineBasicBlock *B) {
  const TargetInstrInfo &TII = *B->getParent()->getSubtarget().getInstrInfo();
  for (;; B = *B->pred_begin())
    for (MachineInstr &MI : reverse(*B))
      if (TII.isFrameSetup(MI))
        return MI;
}

/// The bottom of the block if it can be, and after whatever ends holding.
std::optional<Point> Planner::checkPoint(MachineBasicBlock &B) const {
  if (B.isReturnBlock() && CPU.movesReturnAddress(B.back())) {
    MachineInstr &Start = startOfCallSequence(&B);
    for (const Point &P : pointsIn(*Start.getParent()))
      if (P.At == Start.getIterator())
        return P;
    return std::nullopt;
  }
  SmallVector<Point> Points = pointsIn(B);
  if (Points.empty())
    return std::nullopt;
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (const MachineInstr &MI : make_range(Points.front().At, B.end()))
    if (endsHolding(MI) || TII.isFrameInstr(MI))
      return std::nullopt;
  return Points.front();
}

bool Planner::findPoints() {
  CommitPoints.clear();
  CheckPoints.clear();
  auto Add = [](auto &List, MachineBasicBlock &B, std::optional<Point> P) {
    if (P)
      List.push_back({&B, *P});
    return P.has_value();
  };
  return all_of(MF, [&](MachineBasicBlock &B) {
    return (!Flow.commits(B) || Add(CommitPoints, B, commitPoint(B))) &&
           (!Flow.checks(B) || Add(CheckPoints, B, checkPoint(B)));
  });
}

void Planner::chooseWindow() {
  Settings S = Settings::of(MF.getFunction());
  Result.Use = windowOf(MF);
  // No callee vouches for the frame pointer, by which such a frame is found.
  bool NeedsAnchor = !CPU.frameEntries() && hasUnknownDepth(MF);
  Result.Chains =
      (S.Requested & Jitter || NeedsAnchor) && Result.Use < Window::Owned;
  // With no such tag, only a stack pointer that stays can vouch for it.
  if (!CPU.frameEntries() && !Result.Chains && S.OnlyShiftVaries) {
    S.ShiftsStack = false;
    S.ExemptByAttribute |= Jitter; // so that its record tells
    S.attachTo(MF.getFunction());
  }
  Result.Shifts = S.ShiftsStack;
}

/// No epilogue would put right what the function does after its fill.
bool Planner::changesWindowAfter(const Point &P) const {
  return any_of(make_range(P.At, P.Block->end()), [&](const MachineInstr &MI) {
    return any_of(std::array{R.Older, R.Newest}, [&](MCRegister Each) {
      return preserves(MF, Each) && touches(MI, Each);
    });
  });
}

Site Planner::mark(const Point &P, bool Conditional) {
  Cursor Code(*P.Block, P.At, P.Block->findDebugLoc(P.At));
  SmallVector<MCRegister> Changed = R.Destroyed;
  // A reserved register always seems to be in use.
  for (MCRegister Each : {R.Older, R.Newest})
    if (!MRI.isReserved(Each))
      Changed.push_back(Each);
  Borrowed Room(Code);
  Room.take(Changed, Result.SpareHolders);
  Room.takeVectorScratch();
  // With these definitions the prologue saves what the convention preserves.
  MachineInstrBuilder Marker = CPU.mark(Code);
  R.addDestroyed(Marker);
  for (MCRegister Each : {R.Older, R.Newest})
    Marker.addReg(Each, RegState::ImplicitDefine);
  Room.giveBack(Code);
  return {Marker, Conditional};
}

void Planner::markHolding() {
  MachineBasicBlock &Start = Flow.frameStart();
  Result.Start = CPU.mark({Start, Start.begin()});
  for (auto [B, Scratch] : HeldEpilogues)
    Result.HeldExits.push_back(
        {CPU.mark({*B, B->getFirstTerminator(), B->findBranchDebugLoc()}),
         Scratch});
}

void Planner::placeMarkers() {
  // Our calls would overwrite a red zone.
  MF.getFrameInfo().setAdjustsStack(true);

  for (auto &[B, P] : CommitPoints)
    Result.Commits.push_back(mark(P, Flow.before(*B) == State::Either));
  for (auto &[B, P] : CheckPoints) {
    Site &S =
        Result.Checks.emplace_back(mark(P, Flow.inside(*B) == State::Either));
    S.HoldsAfterwards = !R.Link && (S.Conditional || !B->isReturnBlock());
  }
  for (MachineBasicBlock &B : MF)
    if (Flow.clearsHolder(B))
      Result.Clears.push_back(&B);

  CPU.requestArea(MF);
  reserve(MF, R.Older);
  reserve(MF, R.Newest);
}

Plan hauberk::refuse(const MachineFunction &MF, const Twine &Reason) {
  const Function &F = MF.getFunction();
  F.getContext().diagnose(DiagnosticInfoUnsupported(
      F,
      "hauberk cannot protect the return address: " + Reason +
          "; change that, or mark the function HAUBERK_EXEMPT(\"returns\")",
      F.getSubprogram()));
  return {};
}

Plan Planner::run() {
  Result.Unwind.Applies = true;
  Result.LacksWindow = !preserves(MF, R.Older) || !preserves(MF, R.Newest);
  if (!Flow.hasExit()) {
    Result.Method = METHOD_NO_RETURN;
    return Result;
  }
  if (!hasVectorRegisters(MF))
    return refuse(MF, "the function is compiled without " +
                          CPU.vectorFeature().upper());
  if (MF.shouldSplitStack())
    return refuse(MF, "the function has a split stack");

  Result.HasFramePointer = MF.getSubtarget().getFrameLowering()->hasFP(MF);
  Result.CoversFramePointer = Result.HasFramePointer && CPU.frameEntries();
  chooseWindow();
  if (commitsWithFrame()) {
    Result.Method = METHOD_LAZY;
    Result.CommitsThroughout = true;
  } else if (canHold()) {
    Result.Method = CommitPoints.empty() ? METHOD_REGISTER : METHOD_LAZY;
  } else {
    Result.Method = METHOD_MAC;
    Result.CommitsThroughout = true;
    Result.HeldExits.clear();
    Flow.commitThroughout();
    if (!findPoints())
      return refuse(MF, "the flags are in use at its entry or exit");
  }
  for (auto &[B, P] : CheckPoints)
    if (changesWindowAfter(P))
      return refuse(MF, "it needs the window's registers at its exit");
  if (!Flow.returns())
    Result.Method = METHOD_NO_RETURN;
  assert((CheckPoints.empty() || !CommitPoints.empty()) &&
         "a check of what nothing commits");
  if (!CommitPoints.empty()) {
    placeMarkers();
    findStackArguments(MF, Result.Unwind);
  }
  if (R.Link && !Result.CommitsThroughout)
    markHolding();
  return Result;
}

static bool makePlan(MachineFunction &MF, const Settings &S,
                     CurrentPlan &Current) {
  Current.Value = {};
  if (std::optional<unsigned> Reason = exemption(MF, S))
    Current.Value.Method = *Reason;
  else
    Current.Value = Planner(MF).run();
  if (Current.Value.Commits.empty())
    for (MCRegister Each : Current.Kept)
      Processor::of(MF).keepOutOfFrame(MF, Each);
  return true;
}

static const RegisterPass<CurrentPlan>
    PlanEntry("hauberk-returns-state", "The plan of the current function",
              /*CFGOnly=*/false, /*is_analysis=*/true);
static const MachineStep<makePlan, CurrentPlan>
    PlanStep("hauberk-returns-plan");
