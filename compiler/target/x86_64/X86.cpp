// The registers and the conventions.

#include "target/x86_64/X86.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::x86_64;

const X86 *X86::forTriple(const Triple &Target) {
  static constexpr X86 Only{};
  return Target.getArch() == Triple::x86_64 && !Target.isX32() ? &Only
                                                               : nullptr;
}

const Names &x86_64::names() {
  static const Names Table("x86_64");
  return Table;
}

const Registers &X86::registers() const {
  auto List = [](StringRef All) { return names().registers(All); };
  static const Registers Table{
      REGISTER("RSP"),
      REGISTER("RBP"),
      REGISTER("RBX"),
      REGISTER("EFLAGS"),
      REGISTER("R11"),
      REGISTER("R10"),
      REGISTER("R14"),
      REGISTER("R15"),
      REGISTER("RAX"),
      REGISTER("R8"),
      /*Link=*/{},
      List("R10 R11"),
      {List("ZMM15 YMM15 XMM15")},
      List("R11 R10 R9 R8 RDI RSI RDX RCX RAX"),
      List("XMM15 XMM14 XMM13 XMM12 XMM11 XMM10 XMM9 XMM8 XMM7 XMM6 XMM5 XMM4 "
           "XMM3 XMM2 XMM1 XMM0"),
      List("RAX RCX RDX RBX RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15"),
      List("EAX ECX EDX ESI EDI")}; // these need no prefix byte
  return Table;
}

MCRegister X86::whole(MCRegister Part, const TargetRegisterInfo &Info) const {
  for (MCRegister Each : Info.superregs_inclusive(Part))
    if (Info.superregs(Each).empty())
      return Each;
  llvm_unreachable("one of them is the widest");
}

unsigned X86::argumentRegisters(const Function &F) const {
  // In that convention, floating-point arguments use up places too.
  constexpr unsigned OnWindows = 4;
  if (F.getCallingConv() == CallingConv::Win64)
    return F.arg_size() <= OnWindows ? OnWindows : 0;
  return argumentRegisters();
}

bool X86::isInterruptHandler(const Function &F) const {
  return F.getCallingConv() == CallingConv::X86_INTR;
}

bool X86::isIndirectThunk(StringRef Symbol) const {
  return Symbol.starts_with("__llvm_retpoline") ||
         Symbol.starts_with("__x86_indirect_thunk");
}

bool X86::namesCallOrStack(StringRef Assembly) const {
  static const Regex Words(
      "(^|[^[:alnum:]_])(l?call[lqw]?|rsp)($|[^[:alnum:]_])",
      Regex::IgnoreCase);
  return Words.match(Assembly);
}

bool X86::namesIndirectBranch(StringRef Assembly) const {
  static const Regex Words(
      "(^|[;:[:space:]])(retq?($|[;#/[:space:]])|jmpq?[[:blank:]]*\\*|"
      "jmp[[:blank:]]+(r([abcd]x|[sd]i|bp|[0-9]+)($|[^[:alnum:]_])|qword|\\[))",
      Regex::IgnoreCase);
  return Words.match(Assembly);
}

std::array<StringRef, 2> X86::markFlags() const {
  return {"cf-protection-branch", "cf-protection-return"};
}

bool X86::isLandingPad(const MachineInstr &MI) const {
  return MI.getOpcode() == OPCODE("ENDBR64");
}

bool X86::hidesRegisterUse(const MachineInstr &MI) const {
  StringRef Opcode = names().of(MI);
  // The TLS pseudo-instructions become calls into the loader.
  return Opcode.starts_with("TLS_") || Opcode.starts_with("XRSTOR") ||
         Opcode.starts_with("FXRSTOR");
}

Home X86::returnAddress() const { return Home::at(REGISTER("RSP")); }

std::optional<int> X86::returnAddressObject(MachineFunction &MF) const {
  constexpr int Size = sizeof(uint64_t);
  return MF.getFrameInfo().CreateFixedObject(Size, -Size,
                                             /*IsImmutable=*/false);
}

/// A load, whose operand frame lowering turns into the slot's address.
MachineInstrBuilder X86::mark(const Cursor &Code) const {
  int Slot = returnAddressObject(*Code.Block->getParent()).value_or(0);
  return load(Code, registers().Tag, Home::ofObject(Slot));
}

std::optional<Home> X86::slotAt(const MachineInstr &Marker) const {
  constexpr unsigned Base = 1, Displacement = 4;
  assert(Marker.getOpcode() == OPCODE("MOV64rm") && "not made by mark()");
  return Home::at(Marker.getOperand(Base).getReg(),
                  Marker.getOperand(Displacement).getImm());
}

/// The frame's size leaves out Swift's asynchronous context and its padding.
int64_t X86::framePointerDepth(const MachineFunction &MF,
                               const Home &Slot) const {
  bool HasContext =
      MF.getFunction().getAttributes().hasAttrSomewhere(Attribute::SwiftAsync);
  return int64_t(MF.getFrameInfo().getStackSize() +
                 (HasContext ? 2 * sizeof(uint64_t) : 0)) -
         Slot.Offset;
}

bool X86::mayNeedBasePointer(const MachineFunction &MF) const {
  return MF.getSubtarget().getRegisterInfo()->hasStackRealignment(MF);
}

bool X86::movesReturnAddress(const MachineInstr &Exit) const {
  assert(Exit.isReturn() && "not a way out of the function");
  if (!Exit.isCall())
    return false;
  // TCRETURN's operands are the target, and then the stack adjustment.
  const MachineOperand &Adjustment =
      Exit.getOperand(Exit.getDesc().getNumOperands() - 1);
  return Adjustment.isImm() && Adjustment.getImm() != 0;
}
