// The return address's slot, and the window's area in the frame.
//
// The area is made of the highest two pairs of saved registers: x28 and x27,
// and then x17 and x16 in the place of the tag. LLVM lays them out and
// describes them to unwinders. The link register lies lower, so the
// instructions for these pairs never move the stack pointer, and can be erased.

#include "target/aarch64/Arm64.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::aarch64;

static constexpr StringLiteral ScalableAttribute = "hauberk-scalable-frame";
/// A frame pointer points to its caller's, and the return address follows.
static constexpr int64_t SlotInRecord = sizeof(uint64_t);

/// From the stack pointer at the entry, if the prologue saves it.
static std::optional<int64_t> placeOf(const MachineFunction &MF, MCRegister R) {
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  for (const CalleeSavedInfo &Saved : Frame.getCalleeSavedInfo())
    if (Saved.getReg() == R)
      return Frame.getObjectOffset(Saved.getFrameIdx());
  return std::nullopt;
}

/// From the stack pointer after the prologue.
static std::optional<int64_t> heightOfSlot(const MachineFunction &MF) {
  std::optional<int64_t> Place = placeOf(MF, REGISTER("LR"));
  return Place ? *Place + int64_t(MF.getFrameInfo().getStackSize()) : Place;
}

MachineInstrBuilder Arm64::mark(const Cursor &Code) const {
  return Code.add(TargetOpcode::FAKE_USE);
}

std::optional<Home> Arm64::slotAt(const MachineInstr &Marker) const {
  const MachineFunction &MF = *Marker.getMF();
  std::optional<int64_t> Height = heightOfSlot(MF);
  if (!Height)
    return std::nullopt;
  return MF.getSubtarget().getFrameLowering()->hasFP(MF)
             ? Home::at(registers().FramePointer, SlotInRecord)
             : Home::at(registers().StackPointer, *Height);
}

int64_t Arm64::framePointerDepth(const MachineFunction &MF,
                                 const Home &) const {
  return heightOfSlot(MF).value_or(0) - SlotInRecord;
}

bool Arm64::hasScalableFrame(const Function &F) const {
  return F.hasFnAttribute(ScalableAttribute);
}

/// Whether it may come to have SVE registers or objects in its frame.
static bool usesScalableVectors(const Function &F) {
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  if (!Features.contains("+sve") && !Features.contains("+sme"))
    return false;
  // LLVM also takes SVE for some operations on vectors of a fixed size.
  auto IsVector = [](const Value *V) {
    Type *Own = isa<AllocaInst>(V) ? cast<AllocaInst>(V)->getAllocatedType()
                                   : V->getType();
    return Own->isVectorTy() || Own->isScalableTy();
  };
  return F.getCallingConv() == CallingConv::AArch64_SVE_VectorCall ||
         any_of(make_pointer_range(F.args()), IsVector) ||
         any_of(instructions(F), [&](const Instruction &I) {
           return IsVector(&I) || any_of(I.operand_values(), IsVector);
         });
}

void Arm64::prepareFrame(Function &F) const {
  // For -Oz, LLVM describes neither prologue nor epilogue. An unwinder that a
  // signal starts there would find a wrong frame, and fail its check.
  if (F.hasMinSize() && F.getUWTableKind() == UWTableKind::Async) {
    F.removeFnAttr(Attribute::MinSize);
    F.addFnAttr(Attribute::OptimizeForSize);
  }
  if (usesScalableVectors(F)) {
    F.addFnAttr(ScalableAttribute);
    F.addFnAttr("frame-pointer", "all");
  }
}

static bool isWindowsUse(const MachineInstr &MI) {
  return MI.isFakeUse() && MI.getNumOperands() && MI.getOperand(0).isReg() &&
         MI.getOperand(0).isImplicit() && MI.getOperand(0).isUse();
}

/// Frame lowering forgets which registers a plugin has reserved, and would take
/// a saved one for scratch wherever it seems dead.
static void makeLiveIn(MachineFunction &MF, MCRegister R) {
  if (!MF.getRegInfo().isLiveIn(R))
    MF.getRegInfo().addLiveIn(R);
  for (MachineBasicBlock &B : MF) {
    B.addLiveIn(R);
    B.sortUniqueLiveIns();
  }
}

/// An area's markers and epilogues write the register, so it needs more uses.
static void keepLive(MachineFunction &MF, MCRegister R) {
  makeLiveIn(MF, R);
  for (MachineBasicBlock &B : MF) {
    for (MachineInstr &Marker : B)
      if (Marker.isFakeUse() && Marker.definesRegister(R, nullptr))
        MachineInstrBuilder(MF, Marker).addReg(R, RegState::Implicit);
    Cursor(B, B.getFirstTerminator())
        .add(TargetOpcode::FAKE_USE)
        .addReg(R, RegState::Implicit);
  }
}

/// For a large frame, LLVM saves one more register to have it for scratch.
void Arm64::keepOutOfFrame(MachineFunction &MF, MCRegister R) const {
  MF.getRegInfo().disableCalleeSavedRegister(R);
  makeLiveIn(MF, R);
  for (MachineBasicBlock &B : MF)
    if (auto Last = B.getLastNonDebugInstr(); B.succ_empty() && Last != B.end())
      MachineInstrBuilder(MF, &*Last).addReg(R, RegState::Implicit);
}

void Arm64::requestArea(MachineFunction &MF) const {
  static const SmallVector<MCRegister> Area =
      names().registers("X28 X27 X17 X16");
  MachineRegisterInfo &MRI = MF.getRegInfo();
  for (MCRegister Each : {registers().Older, registers().Newest})
    if (MRI.isReserved(Each))
      keepLive(MF, Each);
  SmallVector<MCPhysReg> Saved;
  for (const MCPhysReg *Each = MRI.getCalleeSavedRegs(); *Each; ++Each)
    if (!is_contained(Area, *Each))
      Saved.push_back(*Each);
  // LLVM saves the general registers in one run.
  auto *General = find_if(
      Saved, [&](MCPhysReg R) { return is_contained(registers().General, R); });
  Saved.insert(General, Area.begin(), Area.end());
  MRI.setCalleeSavedRegs(Saved);
}

/// Whether the instruction only serves the tag's place, or loads the window.
static bool isNeedless(const MachineInstr &MI) {
  const MachineFunction &MF = *MI.getMF();
  MCRegister X16 = REGISTER("X16"), X17 = REGISTER("X17");
  if (MI.isCFIInstruction()) {
    const MCCFIInstruction &Rule =
        MF.getFrameInstructions()[MI.getOperand(0).getCFIIndex()];
    auto Column = [&](MCRegister R) {
      return MF.getSubtarget().getRegisterInfo()->getDwarfRegNum(R, true);
    };
    return is_contained(
               {MCCFIInstruction::OpOffset, MCCFIInstruction::OpRestore},
               Rule.getOperation()) &&
           is_contained({Column(X16), Column(X17)}, Rule.getRegister());
  }
  // With padding for SME, the registers are not paired.
  auto IsIn = [&](ArrayRef<MCRegister> Set) {
    return is_contained(Set, MI.getOperand(0).getReg().asMCReg());
  };
  if (MI.getFlag(MachineInstr::FrameSetup))
    return is_contained({OPCODE("STPXi"), OPCODE("STRXui")}, MI.getOpcode()) &&
           IsIn({X16, X17});
  return MI.getFlag(MachineInstr::FrameDestroy) &&
         is_contained({OPCODE("LDPXi"), OPCODE("LDRXui")}, MI.getOpcode()) &&
         IsIn({X16, X17, REGISTER("X27"), REGISTER("X28")});
}

/// A pair's offset reaches 504 bytes. LLVM lets it wrap where a convention
/// saves more than that, so such a pair becomes two instructions.
static void splitIfFar(MachineInstr &MI) {
  constexpr unsigned Base = 2, Offset = 3, OffsetBits = 7;
  bool Stores = MI.getOpcode() == OPCODE("STPXi");
  if ((!Stores && MI.getOpcode() != OPCODE("LDPXi")) ||
      !MI.getOperand(Offset).isImm() ||
      isInt<OffsetBits>(MI.getOperand(Offset).getImm()))
    return;
  Cursor Code(MI);
  Code.Flags = MI.getFlags();
  for (unsigned Half : {0, 1})
    Code.add(Stores ? OPCODE("STRXui") : OPCODE("LDRXui"))
        .add(MI.getOperand(Half))
        .add(MI.getOperand(Base))
        .addImm(MI.getOperand(Offset).getImm() + Half);
  MI.eraseFromParent();
}

int64_t Arm64::finishArea(MachineFunction &MF) const {
  std::optional<int64_t> Slot = placeOf(MF, registers().Link),
                         Area = placeOf(MF, REGISTER("X17"));
  if (!Slot || !Area)
    reportFatalInternalError("hauberk: no area in " + MF.getName());
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : make_early_inc_range(B))
      if (isNeedless(MI) || isWindowsUse(MI))
        MI.eraseFromParent();
      else
        splitIfFar(MI);
  for (CalleeSavedInfo &Saved : MF.getFrameInfo().getCalleeSavedInfo())
    if (Saved.getReg() == REGISTER("X16") || Saved.getReg() == REGISTER("X17"))
      Saved.setRestored(false);
  return *Area - *Slot;
}

/// Some of LLVM's probes write. A guard page stops a read too, and a page that
/// is only read takes no memory.
bool Arm64::mendProbes(MachineFunction &MF) const {
  bool Changed = false;
  for (MachineBasicBlock &B : MF)
    for (MachineInstr &MI : B)
      // Unlike the program's own stores, a probe names no memory.
      if (MI.getOpcode() == OPCODE("STRXui") && MI.memoperands_empty() &&
          MI.getOperand(0).getReg() == REGISTER("XZR") &&
          MI.getOperand(1).getReg() == registers().StackPointer) {
        MI.setDesc(MF.getSubtarget().getInstrInfo()->get(OPCODE("LDRXui")));
        MI.getOperand(0).setIsDef();
        Changed = true;
      }
  return Changed;
}
