// Lowers the stack pointer by a fresh random amount around each call, so that
// all of the callee's frame moves: its return slot, its tag and its locals.
//
//     shift, ticket = draw()             the ticket goes into the frame
//     stack pointer -= shift
//     ...                                the call, with its arguments
//     stack pointer += redeem(ticket)    also at each landing pad
//
// The caller must now find its frame through the frame pointer, which the
// callee may save unchecked, and the shift waits in writable memory. The ticket
// is a MAC that ties both to the shifted stack pointer, which never leaves its
// register.

#include "common/Record.h"
#include "common/Step.h"
#include "jitter/Scope.h"
#include "target/Libc.h"
#include "target/Target.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

#define DEBUG_TYPE "hauberk-jitter"
ALWAYS_ENABLED_STATISTIC(NumCallsShifted, "Calls with a shifted stack");

using Iterator = MachineBasicBlock::iterator;

static StringRef calleeName(const MachineInstr &Call) {
  for (const MachineOperand &Operand : Call.explicit_operands()) {
    if (Operand.isGlobal())
      return Operand.getGlobal()->getName();
    if (Operand.isSymbol())
      return Operand.getSymbolName();
  }
  return {};
}

/// The callee has no frame, or never comes back.
static bool needsNoShift(const MachineInstr &Call) {
  StringRef Name = calleeName(Call);
  return Name == FailCookie || Name == "__stack_chk_fail" ||
         is_contained(
             Libc::of(Call.getMF()->getTarget().getTargetTriple()).Frameless,
             Name);
}

/// By the second return, the ticket would be that of another call.
static bool mayReturnTwice(const MachineInstr &Call) {
  const BasicBlock *Source = Call.getParent()->getBasicBlock();
  if (!Source || !Call.getMF()->exposesReturnsTwice())
    return false;
  StringRef Name = calleeName(Call);
  return any_of(*Source, [&](const Instruction &I) {
    const auto *Twice = dyn_cast<CallBase>(&I);
    return Twice && Twice->hasFnAttr(Attribute::ReturnsTwice) &&
           (Name.empty() ||
            Processor::of(*Call.getMF()).isIndirectThunk(Name) ||
            Name == Twice->getCalledOperand()->getName());
  });
}

/// The pad that an exception from this call goes to, if any.
static MachineBasicBlock *landingPad(MachineInstr &Call) {
  MachineBasicBlock &B = *Call.getParent();
  auto Next =
      std::find_if(std::next(Iterator(Call)), B.end(),
                   [](const MachineInstr &MI) { return MI.isEHLabel(); });
  if (Next == B.end())
    return nullptr;
  for (const LandingPadInfo &Pad : B.getParent()->getLandingPads())
    if (is_contained(Pad.EndLabels, Next->getOperand(0).getMCSymbol()))
      return Pad.LandingPadBlock;
  return nullptr;
}

/// Whether nothing of note follows, as after a call that never returns.
static bool endsPath(const MachineBasicBlock &B,
                     MachineBasicBlock::const_iterator From) {
  if (std::any_of(From, B.end(), [](const MachineInstr &MI) {
        return MI.isCall() || MI.isReturn() || MI.isIndirectBranch();
      }))
    return false;
  return all_of(B.successors(), [](const MachineBasicBlock *Next) {
    return Next->isEHPad() ||
           (Next->succ_empty() && endsPath(*Next, Next->begin()));
  });
}

/// Past the copies that take results, or an exception, out of their registers.
static Iterator afterResults(MachineBasicBlock &B, Iterator At) {
  Register StackPointer =
      Processor::of(*B.getParent()).registers().StackPointer;
  return std::find_if_not(At, B.end(), [&](const MachineInstr &MI) {
    return MI.isDebugInstr() ||
           (MI.isCopy() && MI.getOperand(0).getReg().isVirtual() &&
            MI.getOperand(1).getReg() != StackPointer);
  });
}

namespace {

class Shifter {
public:
  Shifter(MachineFunction &MF, const Settings &S)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()), CPU(Processor::of(MF)),
        S(S) {}
  bool run();

private:
  struct Site {
    MachineInstr *Call, *Setup;
    MachineBasicBlock *Pad;
  };

  MachineInstr *setupOf(MachineInstr &Call) const;
  SmallVector<Site> findSites() const;
  void unshift(MachineBasicBlock &B, Iterator At, const DebugLoc &Location);
  void describeArguments(MachineInstr &Setup);
  /// Without `returns` there is nothing for a ticket to defend, and the frame
  /// may be one that is resumed at another address.
  bool usesTickets() const { return S.applies(Returns); }

  MachineFunction &MF;
  const TargetInstrInfo &TII;
  const Processor &CPU;
  Settings S;
  int TicketObject = 0;
};

} // namespace

/// Null for a call outside the usual sequence, such as that of a profiler.
MachineInstr *Shifter::setupOf(MachineInstr &Call) const {
  MachineBasicBlock *B = Call.getParent();
  auto At = Iterator(Call).getReverse();
  // A select among the arguments spreads the sequence over blocks.
  for (;; B = *B->pred_begin(), At = B->rbegin()) {
    for (MachineInstr &MI : make_range(At, B->rend()))
      if (TII.isFrameInstr(MI))
        return TII.isFrameSetup(MI) ? &MI : nullptr;
    if (B->pred_empty() ||
        (*B->pred_begin())->getBasicBlock() != B->getBasicBlock() ||
        (*B->pred_begin())->getNumber() == B->getNumber())
      return nullptr;
  }
}

SmallVector<Shifter::Site> Shifter::findSites() const {
  SmallVector<Site> Sites;
  SmallPtrSet<MachineBasicBlock *, 2> PadsWithoutTicket;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : B) {
      if (!MI.isCall() || MI.isReturn() || CPU.hidesRegisterUse(MI))
        continue;
      auto Next = next_nodbg(Iterator(MI), B.end());
      bool IsSequence = Next != B.end() && TII.isFrameInstr(*Next);
      Site Found{&MI, IsSequence ? setupOf(MI) : nullptr, landingPad(MI)};
      if (Found.Setup && !mayReturnTwice(MI) &&
          (Found.Pad || !needsNoShift(MI)))
        Sites.push_back(Found);
      else if (Found.Pad)
        PadsWithoutTicket.insert(Found.Pad);
    }
  erase_if(Sites,
           [&](const Site &At) { return PadsWithoutTicket.contains(At.Pad); });
  return Sites;
}

void Shifter::unshift(MachineBasicBlock &B, Iterator At,
                      const DebugLoc &Location) {
  StringRef Routine = S.recovers(Returns) ? "__hauberk_recover_ticket"
                                          : "__hauberk_redeem_ticket";
  CPU.unshiftStack({B, afterResults(B, At), Location},
                   usesTickets() ? Routine : "", Home::ofObject(TicketObject));
}

/// Has the unwinder pop a call's arguments, so that the landing pad gets the
/// stack pointer of the ticket. LLVM says so only where it pushes them.
void Shifter::describeArguments(MachineInstr &Setup) {
  uint64_t Size =
      alignTo(TII.getFrameSize(Setup),
              MF.getSubtarget().getFrameLowering()->getStackAlign());
  Cursor(Setup).describe(
      MCCFIInstruction::createGnuArgsSize(nullptr, int64_t(Size)));
}

bool Shifter::run() {
  SmallVector<Site> Sites = findSites();
  if (Sites.empty())
    return false;
  Function &F = MF.getFunction();
  if (!hasVectorRegisters(MF)) {
    F.getContext().diagnose(DiagnosticInfoUnsupported(
        F,
        "hauberk cannot draw random numbers in a function without " +
            CPU.vectorFeature().upper() +
            "; change that, or mark the function HAUBERK_EXEMPT(\"jitter\")",
        F.getSubprogram()));
    return false;
  }
  if (!jitter::makeFrameVariable(MF)) {
    S.ExemptByAttribute |= Jitter; // so that its record tells
    S.attachTo(F);
    return false;
  }

  assert(MF.getSubtarget().getFrameLowering()->hasFP(MF) &&
         "the ticket would move with the stack pointer");
  TicketObject = MF.getFrameInfo().CreateStackObject(sizeof(uint64_t),
                                                     Align::Of<uint64_t>(),
                                                     /*isSpillSlot=*/false);

  bool PadsFollowArguments = any_of(Sites, [&](const Site &At) {
    return At.Pad && TII.getFrameSize(*At.Setup);
  });
  SmallSetVector<MachineBasicBlock *, 8> Pads;
  for (auto [Call, Setup, Pad] : Sites) {
    MachineBasicBlock &B = *Call->getParent();
    Iterator After = std::next(next_nodbg(Iterator(Call), B.end()));
    if (!endsPath(B, After))
      unshift(B, After, Call->getDebugLoc());
    CPU.shiftStack(Cursor(*Setup),
                   usesTickets() ? "__hauberk_draw_ticket"
                                 : "__hauberk_draw_shift",
                   Home::ofObject(TicketObject));
    ++NumCallsShifted;
    if (Pad)
      Pads.insert(Pad);
    if (Pad && PadsFollowArguments)
      describeArguments(*Setup);
  }
  for (MachineBasicBlock *Pad : Pads) {
    Iterator Top = Pad->SkipPHIsLabelsAndDebug(Pad->begin());
    unshift(*Pad, Top, Pad->findDebugLoc(Top));
  }
  return true;
}

static bool shiftCalls(MachineFunction &MF, const Settings &S) {
  const Function &F = MF.getFunction();
  return jitter::isJittered(F) && !F.hasFnAttribute(Attribute::Naked) &&
         !Processor::of(F).isInterruptHandler(F) && !MF.callsEHReturn() &&
         Shifter(MF, S).run();
}

static const MachineStep<shiftCalls> StackStep("hauberk-jitter-stack");
