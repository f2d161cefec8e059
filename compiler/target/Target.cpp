#include "target/Target.h"

#include "target/Libc.h"
#include "target/aarch64/Arm64.h"
#include "target/glibc/Glibc.h"
#include "target/musl/Musl.h"
#include "target/x86_64/X86.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk;

const Processor *Processor::find(const Triple &Target) {
  if (!Target.isOSLinux())
    return nullptr;
  if (const Processor *Found = x86_64::X86::forTriple(Target))
    return Found;
  return aarch64::Arm64::forTriple(Target);
}

Error Processor::checkSupport(const Triple &Target) {
  if (find(Target))
    return Error::success();
  return createStringError(
      "the target " + Target.str() +
      " is not supported; build for x86-64 or arm64 Linux");
}

const Processor &Processor::of(const Function &F) {
  const Triple &Target = F.getParent()->getTargetTriple();
  if (const Processor *Found = find(Target))
    return *Found;
  reportFatalUsageError(checkSupport(Target));
}

const Processor &Processor::of(const IRBuilderBase &B) {
  return of(*B.GetInsertBlock()->getParent());
}

const Processor &Processor::of(const MachineFunction &MF) {
  return of(MF.getFunction());
}

void Processor::shiftStack(const Cursor &Code) const {
  const Registers &R = registers();
  MachineInstrBuilder Call = call(Code, "__hauberk_draw_shift");
  R.addDestroyed(Call, R.Tag);
  Call.addReg(R.Flags, RegState::ImplicitDefine | RegState::Dead);
  lowerStack(Code, R.Tag);
}

void Registers::addDestroyed(const MachineInstrBuilder &Call,
                             MCRegister Result) const {
  for (MCRegister Each : Destroyed)
    Call.addReg(Each,
                RegState::ImplicitDefine | getDeadRegState(Each != Result));
  for (ArrayRef<MCRegister> Names : VectorScratch)
    Call.addReg(Names.back(), RegState::ImplicitDefine | RegState::Dead);
}

MCRegister DeadRegisters::pick(ArrayRef<MCRegister> All, Random &Dice) const {
  unsigned Index = Dice.between(0, All.size() - 1);
  while (!(Fillable >> Index & 1))
    Index = (Index + 1) % All.size();
  return All[Index];
}

const Libc &Libc::of(const Triple &Target) {
  return Target.isMusl() ? musl::Facts : glibc::Facts;
}

bool hauberk::hasVectorRegisters(const MachineFunction &MF) {
  return MF.getSubtarget().getTargetLowering()->isTypeLegal(MVT::v2i64);
}

MachineInstrBuilder Cursor::add(unsigned Opcode) const {
  const TargetSubtargetInfo &Target = Block->getParent()->getSubtarget();
  return BuildMI(*Block, At, Location, Target.getInstrInfo()->get(Opcode))
      .setMIFlags(Flags);
}

void Cursor::describe(const MCCFIInstruction &Rule) const {
  add(TargetOpcode::CFI_INSTRUCTION)
      .addCFIIndex(Block->getParent()->addFrameInst(Rule));
}
