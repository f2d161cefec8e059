// Lowers the stack pointer by a fresh random amount around each call, so that
// all of the callee's frame moves: its return slot, its tag and its locals.
//
//     call __hauberk_draw_ticket     rdx: the shift, r11: its ticket
//     sub  %rdx, %rsp
//     mov  %r11, ticket(%rbp)
//     ...                            the call, with its arguments
//     mov  ticket(%rbp), %rdx        also at each landing pad
//     call __hauberk_redeem_ticket   rdx: the shift
//     add  %rdx, %rsp
//
// The caller must now find its frame through rbp, which the callee may save
// unchecked, and the shift waits in writable memory. The ticket is a MAC that
// ties both to the shifted stack pointer, which never leaves its register.

#include "abi/jitter.h"
#include "common/Canary.h"
#include "common/X86.h"
#include "jitter/Frame.h"
#include "jitter/Passes.h"
#include "jitter/Scope.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace hauberk;
using x86::Address;
using x86::Builder;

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

/// glibc's have no frame and leave rbp alone, or never come back.
static bool needsNoShift(const MachineInstr &Call) {
  return calleeName(Call) == FailCookie ||
         is_contained({"memcpy", "memmove", "memset", "memcmp", "bcmp",
                       "strlen", "__stack_chk_fail"},
                      calleeName(Call));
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
           (Name.empty() || Name.starts_with("__llvm_retpoline") ||
            Name.starts_with("__x86_indirect_thunk") ||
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
  Register StackPointer = x86::registers(*B.getParent()).RSP;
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
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()), R(x86::registers(MF)),
        S(S) {}
  bool run();

private:
  struct Site {
    MachineInstr *Call, *Setup;
    MachineBasicBlock *Pad;
  };

  MachineInstr *setupOf(MachineInstr &Call) const;
  SmallVector<Site> findSites() const;
  MachineInstrBuilder callRoutine(Builder &Code, StringRef Name) const;
  void shift(MachineInstr &Setup);
  void unshift(MachineBasicBlock &B, Iterator At, const DebugLoc &Location);
  void describeArguments(MachineInstr &Setup);
  /// Without `returns` there is nothing for a ticket to defend, and the frame
  /// may be one that is resumed at another address.
  bool usesTickets() const { return S.applied() & Returns; }

  MachineFunction &MF;
  const TargetInstrInfo &TII;
  const x86::Registers &R;
  Settings S;
  int TicketObject = 0;
};

struct StackPass : MachineFunctionPass {
  static inline char ID;
  StackPass() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Hauberk jitter: stack"; }
  bool runOnMachineFunction(MachineFunction &MF) override {
    const Function &F = MF.getFunction();
    if (!jitter::isJittered(F) || F.hasFnAttribute(Attribute::Naked) ||
        F.getCallingConv() == CallingConv::X86_INTR || MF.callsEHReturn())
      return false;
    Settings S = Settings::of(F).value_or(Settings());
    bool Changed = Shifter(MF, S).run();
    if (S.Verify)
      MF.verify(nullptr, "Hauberk jitter: stack", &errs());
    return Changed;
  }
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
      if (!MI.isCall() || MI.isReturn() || x86::hidesRegisterUse(MI))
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

MachineInstrBuilder Shifter::callRoutine(Builder &Code, StringRef Name) const {
  MachineInstrBuilder Call = Code.call(Name);
  for (MCRegister Scratch : {R.RAX, R.R10, R.XMM15, R.Flags})
    Call.addReg(Scratch, RegState::ImplicitDefine | RegState::Dead);
  return Call.addReg(R.RDX, RegState::ImplicitDefine)
      .addReg(R.R11, RegState::ImplicitDefine);
}

/// The routine's own return address is a stack-clash probe for the shift.
void Shifter::shift(MachineInstr &Setup) {
  Builder Code(*Setup.getParent(), Setup, Setup.getDebugLoc());
  callRoutine(Code,
              usesTickets() ? "__hauberk_draw_ticket" : "__hauberk_draw_shift");
  Code.decrease(R.RSP, R.RDX);
  Code.store(Address::ofObject(TicketObject), R.R11);
}

void Shifter::unshift(MachineBasicBlock &B, Iterator At,
                      const DebugLoc &Location) {
  Builder Code(B, afterResults(B, At), Location);
  Code.load(R.RDX, Address::ofObject(TicketObject));
  if (usesTickets())
    callRoutine(Code, S.recovers(Returns) ? "__hauberk_recover_ticket"
                                          : "__hauberk_redeem_ticket")
        .addReg(R.RDX, RegState::Implicit);
  else
    Code.mask(R.RDX, SHIFT_MASK);
  Code.increase(R.RSP, R.RDX);
}

/// Has the unwinder pop a call's arguments, so that the landing pad gets the
/// stack pointer of the ticket. LLVM says so only where it uses `push`.
void Shifter::describeArguments(MachineInstr &Setup) {
  uint64_t Size =
      alignTo(TII.getFrameSize(Setup),
              MF.getSubtarget().getFrameLowering()->getStackAlign());
  BuildMI(*Setup.getParent(), Setup, Setup.getDebugLoc(),
          TII.get(TargetOpcode::CFI_INSTRUCTION))
      .addCFIIndex(MF.addFrameInst(
          MCCFIInstruction::createGnuArgsSize(nullptr, int64_t(Size))));
}

bool Shifter::run() {
  SmallVector<Site> Sites = findSites();
  if (Sites.empty())
    return false;
  Function &F = MF.getFunction();
  if (!x86::hasVectorRegisters(MF)) {
    F.getContext().diagnose(DiagnosticInfoUnsupported(
        F,
        "hauberk cannot draw random numbers in a function without SSE2; change "
        "that, or mark the function HAUBERK_EXEMPT(\"jitter\")",
        F.getSubprogram()));
    return false;
  }
  if (!jitter::makeFrameVariable(MF)) {
    S.ExemptByAttribute |= Jitter; // so that its record tells
    S.attachTo(F);
    return false;
  }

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
    shift(*Setup);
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

Pass *jitter::createStackPass() { return new StackPass(); }
