// The registers and the conventions.

#include "target/aarch64/Arm64.h"

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::aarch64;

const Arm64 *Arm64::forTriple(const Triple &Target) {
  static constexpr Arm64 Only{};
  return Target.getArch() == Triple::aarch64 &&
                 Target.getEnvironment() != Triple::GNUILP32
             ? &Only
             : nullptr;
}

const Names &aarch64::names() {
  static const Names Table("aarch64");
  return Table;
}

const Registers &Arm64::registers() const {
  auto List = [](StringRef All) { return names().registers(All); };
  static const Registers Table{
      REGISTER("SP"),
      REGISTER("FP"),
      REGISTER("X19"),
      REGISTER("NZCV"),
      REGISTER("X15"),
      REGISTER("X14"),
      REGISTER("X27"),
      REGISTER("X28"),
      REGISTER("X12"),
      REGISTER("X13"),
      REGISTER("LR"),
      List("X14 X15 X16 X17 LR"),
      {List("Z30 Q30 D30 S30 H30 B30"), List("Z31 Q31 D31 S31 H31 B31")},
      // A linker's veneer may change x16 and x17 at any long branch.
      List("X7 X6 X5 X4 X3 X2 X1 X0 X15 X14 X13 X12 X11 X10 X9 X8 X18"),
      List("D29 D28 D27 D26 D25 D24 D23 D22 D21 D20 D19 D18 D17 D16 D7 D6 D5 "
           "D4 D3 D2 D1 D0"),
      List("X0 X1 X2 X3 X4 X5 X6 X7 X8 X9 X10 X11 X12 X13 X14 X15 X16 X17 X18 "
           "X19 X20 X21 X22 X23 X24 X25 X26 X27 X28 FP LR"),
      List("W0 W1 W2 W3 W8 W9 W10 W11"),
      /*WritesAreWhole=*/true};
  return Table;
}

/// A tuple of registers has an underscore in its name, and does not count.
MCRegister Arm64::whole(MCRegister Part, const TargetRegisterInfo &Info) const {
  for (MCRegister Each : Info.superregs(Part))
    if (!StringRef(Info.getName(Each)).contains('_') &&
        Info.isSuperRegister(Part, Each))
      Part = Each;
  return Part;
}

/// A number of 128 bits may skip a register, to start at an even one.
unsigned Arm64::argumentRegisters(const Function &F) const {
  auto Wide = unsigned(count_if(F.args(), [](const Argument &Each) {
    return Each.getType()->isIntegerTy(128);
  }));
  return argumentRegisters() - std::min(Wide, argumentRegisters());
}

bool Arm64::namesCallOrStack(StringRef Assembly) const {
  static const Regex Words(
      "(^|[^[:alnum:]_])(bl|blr|blra[ab]z?|w?sp)($|[^[:alnum:]_])",
      Regex::IgnoreCase);
  return Words.match(Assembly);
}

bool Arm64::namesIndirectBranch(StringRef Assembly) const {
  static const Regex Words(
      "(^|[;:[:space:]])(ret|br)(a[ab]z?)?($|[;/[:space:]])",
      Regex::IgnoreCase);
  return Words.match(Assembly);
}

std::array<StringRef, 2> Arm64::markFlags() const {
  return {"branch-target-enforcement", "guarded-control-stack"};
}

bool Arm64::isLandingPad(const MachineInstr &MI) const {
  constexpr int64_t Bti = 32, Kinds = 6;
  return MI.getOpcode() == OPCODE("HINT") &&
         (MI.getOperand(0).getImm() & ~Kinds) == Bti;
}

/// These become calls: into the loader, or of a sanitizer's routines.
bool Arm64::hidesRegisterUse(const MachineInstr &MI) const {
  StringRef Opcode = names().of(MI);
  return Opcode.starts_with("TLSDESC") || Opcode.starts_with("HWASAN_CHECK");
}
