// LLVM's stack-clash probes write. These read: a guard page stops either, but a
// page that is only read takes no memory. LLVM also has no probes for large
// arguments that lie outside the frame.

#include "target/x86_64/X86.h"

#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

/// If this is a store that probes the stack, turns it into a load.
static bool makeProbeRead(MachineInstr &MI) {
  const TargetSubtargetInfo &Target = MI.getMF()->getSubtarget();
  // A probe follows a subtraction, so the flags are free.
  bool InPrologue = MI.getOpcode() == OPCODE("MOV64mi32") &&
                    MI.getFlag(MachineInstr::FrameSetup);
  // Unlike the program's own accesses, that of an `alloca` names no memory.
  bool OfAlloca = MI.getOpcode() == OPCODE("XOR64mi32") &&
                  MI.memoperands_empty() &&
                  MI.getOperand(MI.getNumExplicitOperands() - 1)
                      .isIdenticalTo(MachineOperand::CreateImm(0));
  if (!(InPrologue || OfAlloca) || !MI.getOperand(0).isReg() ||
      MI.getOperand(0).getReg() != REGISTER("RSP"))
    return false;
  MI.setDesc(Target.getInstrInfo()->get(OPCODE("CMP64mi32")));
  MI.addRegisterDead(REGISTER("EFLAGS"), Target.getRegisterInfo(),
                     /*AddIfNotFound=*/true);
  return true;
}

/// `Growth` may make room for a call's arguments. An `alloca` or a shift of
/// `jitter` may have left the stack untouched before it.
static bool probeArguments(MachineInstr &Growth) {
  constexpr int64_t Page = 4096;
  const unsigned Subtract = OPCODE("SUB64ri32");
  const MCRegister RSP = REGISTER("RSP");
  if (Growth.getOpcode() != Subtract || Growth.getOperand(0).getReg() != RSP ||
      Growth.getFlag(MachineInstr::FrameSetup))
    return false;
  MachineOperand &Size = Growth.getOperand(2);
  if (Size.getImm() <= Page / 2)
    return false;
  MachineFunction &MF = *Growth.getMF();
  bool UnwindsByStackPointer =
      MF.needsFrameMoves() && !MF.getSubtarget().getFrameLowering()->hasFP(MF);
  Cursor Code(Growth);
  auto Probe = [&] {
    X86::addAddress(Code.add(OPCODE("CMP64mi32")), Home::at(RSP)).addImm(0);
  };
  Probe();
  int64_t Done = 0;
  for (; Size.getImm() - Done > Page; Done += Page) {
    Code.add(Subtract).addDef(RSP).addReg(RSP).addImm(Page);
    if (UnwindsByStackPointer)
      Code.describe(MCCFIInstruction::createAdjustCfaOffset(nullptr, Page));
    Probe();
  }
  Size.setImm(Size.getImm() - Done);
  // LLVM's own description, of the whole, comes next.
  if (UnwindsByStackPointer && Done)
    Cursor(*Growth.getParent(), std::next(Growth.getIterator()))
        .describe(MCCFIInstruction::createAdjustCfaOffset(nullptr, -Done));
  return true;
}

/// Around assembly that clobbers the frame pointer, LLVM pushes that and a word
/// of padding. With probes, it takes both the making and the removal of the
/// padding for allocations, and expands only a function's first allocation.
static bool expandPadding(MachineInstr &MI, const Processor &CPU) {
  if (MI.getOpcode() != OPCODE("STACKALLOC_W_PROBING"))
    return false;
  const MCRegister RSP = REGISTER("RSP");
  auto Next = next_nodbg(MI.getIterator(), MI.getParent()->instr_end());
  bool Removes = Next != MI.getParent()->instr_end() &&
                 Next->getOpcode() == OPCODE("POP64r");
  int64_t Size = MI.getOperand(0).getImm();
  CPU.loadAddress(Cursor(MI), RSP, Home::at(RSP, Removes ? Size : -Size));
  MI.eraseFromParent();
  return true;
}

bool X86::mendProbes(MachineFunction &MF) const {
  bool HasProbes = MF.getFunction().hasFnAttribute("probe-stack");
  bool Changed = false;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : make_early_inc_range(B))
      Changed |= expandPadding(MI, *this) || makeProbeRead(MI) ||
                 (HasProbes && probeArguments(MI));
  return Changed;
}
