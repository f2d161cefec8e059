// Keeps the window's registers from the allocator, and tells how a function
// uses them.
//
// A plugin cannot reserve a register while the allocator runs. So these two are
// made live everywhere until it has finished.

#include "returns/Window.h"

#include "returns/Plan.h"
#include "target/Target.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace hauberk;

/// A function of this many instructions that calls in a loop is taken for an
/// interpreter. One spill of its own saves many in its callees.
static constexpr unsigned LargeFunction = 1000;

std::optional<unsigned> hauberk::exemption(const MachineFunction &MF,
                                           const Settings &S) {
  const Function &F = MF.getFunction();
  if (!(S.Requested & Returns))
    return METHOD_OFF;
  if (S.ExemptByAttribute & Returns)
    return METHOD_EXEMPT_ATTRIBUTE;
  if (S.ExemptByList & Returns)
    return METHOD_EXEMPT_IGNORELIST;
  if (F.hasFnAttribute(Attribute::Naked))
    return METHOD_EXEMPT_NAKED;
  if (Processor::of(F).isInterruptHandler(F) || MF.callsEHReturn())
    return METHOD_EXEMPT_SPECIAL;
  return std::nullopt;
}

bool hauberk::preserves(const MachineFunction &MF, MCRegister R) {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  for (const MCPhysReg *Saved = MRI.getCalleeSavedRegs(); *Saved; ++Saved)
    if (MRI.getTargetRegisterInfo()->regsOverlap(*Saved, R))
      return true;
  return false;
}

static bool hasWord(StringRef Text, StringRef Word) {
  for (size_t At = 0; (At = Text.find_insensitive(Word, At)) != StringRef::npos;
       ++At) {
    StringRef Rest = Text.drop_front(At + Word.size());
    if ((!At || !isAlnum(Text[At - 1])) && (Rest.empty() || !isDigit(Rest[0])))
      return true;
  }
  return false;
}

bool hauberk::touches(const MachineInstr &MI, MCRegister R) {
  const TargetRegisterInfo &TRI = *MI.getMF()->getSubtarget().getRegisterInfo();
  if (MI.isDebugInstr())
    return false;
  auto IsNamed = [&](MCRegister Part) {
    return hasWord(MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName(),
                   TRI.getName(Part));
  };
  if (MI.isInlineAsm() && any_of(TRI.subregs_inclusive(R), IsNamed))
    return true;
  return any_of(MI.operands(), [&](const MachineOperand &Operand) {
    return Operand.isRegMask()
               ? Operand.clobbersPhysReg(R)
               : Operand.isReg() && Operand.getReg().isPhysical() &&
                     TRI.regsOverlap(Operand.getReg(), R);
  });
}

void hauberk::reserve(MachineFunction &MF, MCRegister R) {
  MachineRegisterInfo &MRI = MF.getRegInfo();
  for (MCRegister Part : MRI.getTargetRegisterInfo()->subregs_inclusive(R))
    for (MachineOperand &Operand : MRI.reg_operands(Part))
      Operand.setIsRenamable(false);
  MRI.reserveReg(R, MRI.getTargetRegisterInfo());
}

template <typename Check> static bool has(const MachineFunction &MF, Check Is) {
  return any_of(MF, [&](const MachineBasicBlock &B) { return any_of(B, Is); });
}

static bool isFreeForWindow(const MachineFunction &MF, MCRegister R) {
  return preserves(MF, R) && !MF.callsUnwindInit() &&
         !has(MF, [&](const MachineInstr &MI) { return touches(MI, R); });
}

static bool isInterpreter(const MachineFunction &MF) {
  auto IsCall = [](const MachineInstr &MI) { return MI.isCall(); };
  size_t Size = 0;
  for (const MachineBasicBlock &B : MF)
    Size += count_if(B, [](auto &MI) { return !MI.isMetaInstruction(); });
  if (Size < LargeFunction)
    return false;
  for (auto Group = scc_begin(&MF); !Group.isAtEnd(); ++Group)
    if (Group.hasCycle() &&
        any_of(*Group, [&](auto *B) { return any_of(*B, IsCall); }))
      return true;
  return false;
}

Window hauberk::windowOf(const MachineFunction &MF) {
  const Registers &R = Processor::of(MF).registers();
  if (!preserves(MF, R.Newest) && !preserves(MF, R.Older))
    return Window::Absent;
  if (!isFreeForWindow(MF, R.Newest) || !isFreeForWindow(MF, R.Older))
    return Window::Owned;
  // Only a tag ties a frame of unknown depth to its place. And LLVM saves the
  // vector registers for va_start only in the entry block, which a push splits.
  bool Spills = hasUnknownDepth(MF) || MF.getFrameInfo().hasVAStart() ||
                isInterpreter(MF);
  return Spills ? Window::Emptied : Window::Shared;
}

/// Assembly with so many operands may not fit in the other registers.
static bool needsManyRegisters(const MachineInstr &MI) {
  if (!MI.isInlineAsm())
    return false;
  // The window's two, and the stack, frame and base pointers.
  constexpr unsigned Taken = 5;
  const Registers &R = Processor::of(*MI.getMF()).registers();
  return count_if(MI.operands(), [](const MachineOperand &Operand) {
           return Operand.isReg() && Operand.getReg() &&
                  !(Operand.isUse() && Operand.isTied());
         }) > ptrdiff_t(R.General.size() - Taken);
}

static bool keepWindow(MachineFunction &MF, const Settings &S,
                       CurrentPlan &Current) {
  Current.Kept.clear();
  if (exemption(MF, S) || has(MF, needsManyRegisters))
    return false;
  const Registers &R = Processor::of(MF).registers();
  for (MCRegister Each : {R.Older, R.Newest})
    if (isFreeForWindow(MF, Each))
      Current.Kept.push_back(Each);
  for (MachineBasicBlock &B : MF) {
    // A register is live only as far as the block's last use of it.
    MachineInstrBuilder Last =
        B.getFirstTerminator() == B.end()
            ? Cursor(B, B.end()).add(TargetOpcode::FAKE_USE)
            : MachineInstrBuilder(MF, &*B.getLastNonDebugInstr());
    for (MCRegister Each : Current.Kept) {
      Last.addReg(Each, RegState::Implicit);
      B.addLiveIn(Each);
    }
    B.sortUniqueLiveIns();
    if (Last->isFakeUse() && Current.Kept.empty())
      Last->eraseFromParent();
  }
  return true;
}

static bool releaseWindow(MachineFunction &MF, const Settings &,
                          CurrentPlan &Current) {
  if (Current.Kept.empty())
    return false;
  auto IsOurs = [&](const MachineOperand &Operand) {
    return Operand.isReg() && Operand.isImplicit() && Operand.isUse() &&
           is_contained(Current.Kept, Operand.getReg().asMCReg());
  };
  for (MachineBasicBlock &B : MF) {
    for (MachineInstr &MI : make_early_inc_range(B)) {
      if (!MI.isTerminator() && !MI.isFakeUse())
        continue;
      for (unsigned Index : reverse(seq(MI.getNumOperands())))
        if (IsOurs(MI.getOperand(Index)))
          MI.removeOperand(Index);
      if (MI.isFakeUse() && !MI.getNumOperands())
        MI.eraseFromParent();
    }
  }
  for (MCRegister Each : Current.Kept)
    reserve(MF, Each);
  return true;
}

static const MachineStep<keepWindow, CurrentPlan>
    KeepStep("hauberk-returns-keep-window");
static const MachineStep<releaseWindow, CurrentPlan>
    ReleaseStep("hauberk-returns-reserve-window");
