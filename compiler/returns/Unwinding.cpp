#include "returns/Unwinding.h"

#include "common/IR.h"
#include "common/Record.h"
#include "returns/Paths.h"
#include "returns/Plan.h"
#include "target/Libc.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/MC/MCContext.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace hauberk;

static bool isCall(const MachineInstr &MI) {
  return MI.isCall(MachineInstr::IgnoreBundle) &&
         !MI.isReturn(MachineInstr::IgnoreBundle);
}

static StringRef functionIn(const MachineInstr &MI) {
  for (const MachineOperand &Operand : MI.explicit_operands()) {
    if (Operand.isSymbol())
      return Operand.getSymbolName();
    if (Operand.isGlobal() && isa<Function>(Operand.getGlobal()))
      return Operand.getGlobal()->getName();
  }
  return {};
}

/// Empty unless the call names it, as its target or as a slot of the GOT, or
/// the load of its target does, earlier in the block.
static StringRef calleeOf(const MachineInstr &Call) {
  if (StringRef Name = functionIn(Call); !Name.empty())
    return Name;
  if (!Call.getNumOperands() || !Call.getOperand(0).isReg() || Call.mayLoad())
    return {};
  const TargetRegisterInfo *TRI =
      Call.getMF()->getSubtarget().getRegisterInfo();
  const MachineInstr *Load = Call.getPrevNode();
  while (Load && !Load->modifiesRegister(Call.getOperand(0).getReg(), TRI))
    Load = Load->getPrevNode();
  return Load && !Load->isCall() && !Load->isInlineAsm() ? functionIn(*Load)
                                                         : StringRef();
}

/// The callee ends the process or jumps away. `nounwind` says less: all of C
/// has it, though a thread is cancelled by unwinding.
static bool neverUnwinds(const MachineInstr &Call) {
  static constexpr StringLiteral Ends[] = {"_Exit",
                                           "_exit",
                                           "abort",
                                           "_ZSt9terminatev",
                                           "__clang_call_terminate",
                                           "__stack_chk_fail",
                                           FailCookie};
  const Libc &Library = Libc::of(Call.getMF()->getTarget().getTargetTriple());
  StringRef Callee = calleeOf(Call);
  return is_contained(Ends, Callee) || is_contained(Library.Aborts, Callee) ||
         Library.isLongjmp(Callee);
}

/// The reports of `cookies` lie outside the runtime, like any library's code.
static bool callsRuntime(const MachineInstr &Call) {
  StringRef Callee = calleeOf(Call);
  return Callee.starts_with("__hauberk_") && !Callee.ends_with("_cookie");
}

/// Such assembly may call with a stack pointer that only it knows.
static bool hidesCallOrStack(const MachineInstr &MI) {
  return MI.isInlineAsm() && endsHolding(MI) &&
         Processor::of(*MI.getMF())
             .namesCallOrStack(
                 MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName());
}

bool hauberk::canCheckUnwinding(const MachineFunction &MF) {
  return MF.getFunction().needsUnwindTableEntry() && hasVectorRegisters(MF) &&
         !MF.shouldSplitStack() && none_of(MF, [](const MachineBasicBlock &B) {
           return any_of(B, hidesCallOrStack);
         });
}

bool hauberk::mayUnwind(const MachineInstr &MI) {
  return Processor::of(*MI.getMF()).hidesRegisterUse(MI) ||
         (isCall(MI) && !neverUnwinds(MI));
}

/// Such a callee may move the return address in a tail call, after which an
/// unwinder cannot tell what the stack pointer was.
static bool calleePops(const MachineInstr &Call, const TargetInstrInfo &TII) {
  constexpr unsigned PoppedOperand = 1;
  auto End = std::find_if(Call.getIterator(), Call.getParent()->instr_end(),
                          [&](auto &MI) { return TII.isFrameInstr(MI); });
  return End != Call.getParent()->instr_end() && !TII.isFrameSetup(*End) &&
         End->getOperand(PoppedOperand).getImm() != 0;
}

/// A callee of such a convention may do so even with no argument to pop.
static bool guaranteesTailCalls(CallingConv::ID Convention) {
  return Convention == CallingConv::Tail ||
         Convention == CallingConv::SwiftTail;
}

static int32_t noteFor(MachineInstr &Call, bool MayCallSuch) {
  const MachineFunction &MF = *Call.getMF();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  const TargetFrameLowering &Lowering = *MF.getSubtarget().getFrameLowering();
  const Function *Callee =
      MayCallSuch ? MF.getFunction().getParent()->getFunction(calleeOf(Call))
                  : nullptr;
  // A later pass may part a call from the load that names its callee.
  bool HidesEnd = functionIn(Call).empty() && neverUnwinds(Call);
  if (calleePops(Call, TII) || HidesEnd ||
      (Callee ? guaranteesTailCalls(Callee->getCallingConv()) : MayCallSuch))
    return CALL_UNCHECKED;
  // Then the frame has room for all arguments, or nothing is found through the
  // stack pointer.
  if (Lowering.hasReservedCallFrame(MF) ||
      MF.getFrameInfo().hasVarSizedObjects())
    return 0;
  return int32_t(
      alignTo(TII.getCallFrameSizeAt(Call), Lowering.getStackAlign()));
}

void hauberk::findStackArguments(MachineFunction &MF, Unwinding &U) {
  bool MayCallSuch =
      any_of(allOf<CallBase>(MF.getFunction()), [](const CallBase *Call) {
        return guaranteesTailCalls(Call->getCallingConv());
      });
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &Call : make_filter_range(B, isCall)) {
      int32_t Note = noteFor(Call, MayCallSuch);
      if (!Note)
        continue;
      if (!Call.getPostInstrSymbol())
        Call.setPostInstrSymbol(MF, MF.getContext().createTempSymbol());
      U.Notes[Call.getPostInstrSymbol()] = Note;
    }
}

bool hauberk::hasUnknownDepth(const MachineFunction &MF) {
  return (MF.getFrameInfo().hasVarSizedObjects() &&
          !Settings::of(MF.getFunction()).OnlyShiftVaries) ||
         MF.getSubtarget().getRegisterInfo()->hasStackRealignment(MF) ||
         Processor::of(MF).hasScalableFrame(MF.getFunction());
}

frame_shape hauberk::findShape(const MachineFunction &MF, const Plan &P,
                               bool Recover) {
  if (P.Commits.empty() || !canCheckUnwinding(MF))
    return {};
  const Home &Slot = P.Commits[0].Slot;
  frame_shape Shape = {};
  Shape.slot = int32_t(Slot.Offset);
  Shape.area = int32_t(Slot.Offset + P.SlotToArea);
  Shape.flags = SHAPE_COMMITTED | (Recover ? SHAPE_RECOVER : 0) |
                (P.Use >= Window::Owned ? SHAPE_NO_WINDOW : 0);
  if (!P.HasFramePointer)
    return Shape;
  Shape.flags |= SHAPE_FRAME_POINTER;
  if (!hasUnknownDepth(MF) && !MF.getFrameInfo().hasVarSizedObjects() &&
      !MF.getFrameInfo().hasOpaqueSPAdjustment()) {
    Shape.flags |= SHAPE_FIXED;
    Shape.depth = int32_t(Processor::of(MF).framePointerDepth(MF, Slot));
  }
  return Shape;
}

/// Whether this may call before a commit. A signal handler can still start to
/// unwind from there. The runtime knows the calls of its own steps.
static bool mayCallUncommitted(const MachineInstr &MI, const Plan &P) {
  if (MI.getOpcode() == TargetOpcode::FENTRY_CALL)
    return true;
  // The linker may fold a block's section with that of another function.
  bool IsSure =
      P.CommitsThroughout &&
      MI.getMF()->getTarget().getBBSectionsType() == BasicBlockSection::None;
  return isCall(MI) && !callsRuntime(MI) &&
         (MI.getFlag(MachineInstr::FrameSetup) ||
          (neverUnwinds(MI) && !IsSure));
}

/// Whether the block's last bytes are a call that nothing may follow.
static bool endsInCall(MachineBasicBlock &B) {
  for (const MachineInstr &MI : reverse(B))
    if (!MI.isMetaInstruction())
      return MI.isCall() && !MI.isReturn() && !callsRuntime(MI) &&
             all_of(B.successors(), [](auto *Next) { return Next->isEHPad(); });
  return false;
}

static bool noteCalls(MachineFunction &MF, const Settings &,
                      CurrentPlan &Current) {
  Plan &P = Current.Value;
  Unwinding &U = P.Unwind;
  if (!(U.Shape.flags & SHAPE_COMMITTED))
    return false;
  const Processor &CPU = Processor::of(MF);
  size_t Found = 0;
  for (MachineBasicBlock &B : MF) {
    for (MachineInstr &MI : B.instrs()) {
      auto Planned = U.Notes.find(MI.getPostInstrSymbol());
      int32_t Note = Planned == U.Notes.end() ? 0 : Planned->second;
      Found += Note != 0;
      if (mayCallUncommitted(MI, P))
        Note = CALL_UNCHECKED;
      if (!Note)
        continue;
      MachineBasicBlock::iterator Next = getBundleEnd(MI.getIterator());
      // A call that returns twice needs that place for its landing pad.
      if (Next != B.end() && CPU.isLandingPad(*Next))
        U.Shape = {};
      else
        CPU.note({B, Next, MI.getDebugLoc()}, Note);
    }
    // The runtime looks for a note, and what comes next may be the key page.
    if (endsInCall(B))
      CPU.trap(B);
  }
  // Some pass has replaced a call, which now lacks its note.
  if (Found != U.Notes.size())
    U.Shape = {};
  return true;
}

static const MachineStep<noteCalls, CurrentPlan>
    NotesStep("hauberk-returns-notes");
