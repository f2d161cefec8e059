// The inline assembly of `pointers` (docs/formats.md). Each piece starts with a
// comment that names it, by which the machine passes know it for ours.

#include "abi/names.h"
#include "abi/pointers.h"
#include "common/IR.h"
#include "target/Target.h"

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace hauberk;

static constexpr StringLiteral Ours = " hauberk ", ClaimName = "claim ";

/// The places of Syntax::Operands.
enum : uint8_t { First, Second, Third, Last };

static std::string titled(const Syntax &S, const Twine &Name,
                          const Twine &Code) {
  return (S.Comment + Ours + Name + "\n\t" + Code).str();
}

/// `Setup` is empty, or an instruction that comes first.
static std::string callOf(const Syntax &S, StringRef Routine, StringRef Setup) {
  return titled(S, Routine,
                Setup + (Setup.empty() ? "" : "\n\t") + S.Call +
                    " " RUNTIME_PREFIX + Routine);
}

static std::string claimOf(const Syntax &S, unsigned Kind, StringRef Register) {
  return titled(S, ClaimName + Twine(Kind), S.Claim(Kind, Register));
}

static Value *assemble(IRBuilderBase &B, const std::string &Text, Type *Result,
                       ArrayRef<Value *> Arguments, const Twine &Constraints) {
  CallInst *Call =
      B.CreateCall(InlineAsm::get(typeOfCall(Result, Arguments), Text,
                                  Constraints.str(), /*hasSideEffects=*/true),
                   Arguments);
  Call->setDoesNotThrow();
  return Call;
}

Value *Processor::callRoutine(IRBuilderBase &B, StringRef Routine,
                              ArrayRef<Value *> Operands, Answer Kind,
                              bool UsesMemory) const {
  const Syntax &S = syntax();
  Value *InThird = Operands.size() > Third ? Operands[Third] : nullptr;
  auto *Number = dyn_cast_or_null<ConstantInt>(InThird);
  std::string Constraints;
  auto Add = [&](const Twine &Each) { Constraints += (Each + ",").str(); };
  if (Kind != Answer::None)
    Add("=" + (Kind == Answer::Flag ? S.ZeroFlag : S.Operands[First]));
  // The last is always a result, since it may be an input that is changed.
  Add("=" + S.Operands[Last]);
  SmallVector<Value *> Arguments;
  for (auto [Index, Operand] : enumerate(Operands))
    if (Operand && !(Index == Third && Number)) {
      Add(S.Operands[Index]);
      Arguments.push_back(Operand);
    }
  if (!InThird || Number)
    Add("~" + S.Operands[Third]);
  if (UsesMemory)
    Add("~{memory}");

  Type *Word = B.getInt64Ty();
  Type *Results =
      Kind == Answer::None
          ? Word
          : StructType::get(Kind == Answer::Flag ? B.getInt8Ty() : Word, Word);
  // The number is set here, with no chance to have been in memory.
  std::string Setup = Number ? S.SetThird(Number->getZExtValue()) : "";
  Value *Call = assemble(B, callOf(S, Routine, Setup), Results, Arguments,
                         Constraints + S.Changes);
  if (Kind == Answer::None || Kind == Answer::WitnessAndLabel)
    return Call;
  Value *Result = B.CreateExtractValue(Call, 0);
  return Kind == Answer::Flag ? B.CreateIsNotNull(Result) : Result;
}

Value *Processor::check(IRBuilderBase &B, Value *Pointer, Value *Slot,
                        GlobalVariable &Site) const {
  const Syntax &S = syntax();
  return assemble(B, callOf(S, "check", S.SiteAddress), B.getInt64Ty(),
                  {Pointer, Slot, &Site},
                  formatv("={0},0,{1},{2},~{3},~{4},{5}", S.Operands[First],
                          S.Operands[Second], S.Symbol, S.Operands[Third],
                          S.Operands[Last], S.Changes));
}

Value *Processor::claim(IRBuilderBase &B, Value *Word, unsigned Kind) const {
  return assemble(B, claimOf(syntax(), Kind, "$0"), Word->getType(), Word,
                  "=r,0");
}

Value *Processor::fetch(IRBuilderBase &B, GlobalVariable &Table, Value *Index,
                        uint64_t Mask) const {
  const Syntax &S = syntax();
  Type *Word = B.getInt64Ty();
  return B.CreateExtractValue(assemble(B, titled(S, "fetch", S.Fetch(Mask)),
                                       StructType::get(Word, Word),
                                       {Index, &Table},
                                       "=r,=r,1," + S.Symbol + ",~{flags}"),
                              0);
}

static MachineInstrBuilder assemble(const Cursor &Code, const std::string &Text,
                                    unsigned Effects) {
  return Code.add(TargetOpcode::INLINEASM)
      .addExternalSymbol(
          Code.Block->getParent()->createExternalSymbolName(Text))
      .addImm(InlineAsm::Extra_HasSideEffects | Effects);
}

void Processor::claim(const Cursor &Code, MCRegister R, unsigned Kind) const {
  const TargetSubtargetInfo &Target = Code.Block->getParent()->getSubtarget();
  std::string Name = StringRef(Target.getRegisterInfo()->getName(R)).lower();
  assemble(Code, claimOf(syntax(), Kind, syntax().RegisterPrefix.str() + Name),
           0)
      .addReg(R, RegState::Implicit);
}

MachineInstrBuilder Processor::callRoutine(const Cursor &Code,
                                           StringRef Routine,
                                           std::optional<unsigned> Salt) const {
  const Syntax &S = syntax();
  return assemble(Code, callOf(S, Routine, Salt ? S.SetSalt(*Salt) : ""),
                  InlineAsm::Extra_MayLoad | InlineAsm::Extra_MayStore);
}

std::optional<OwnAssembly>
Processor::ownAssembly(const MachineInstr &MI) const {
  StringRef Name =
      MI.isInlineAsm()
          ? MI.getOperand(InlineAsm::MIOp_AsmString).getSymbolName()
          : "";
  if (!Name.consume_front(syntax().Comment) || !Name.consume_front(Ours))
    return std::nullopt;
  Name = Name.split('\n').first;
  OwnAssembly Found;
  if (Name.consume_front(ClaimName) && !Name.getAsInteger(10, Found.Claim))
    Found.Needs = MI.all_uses().begin()->getReg();
  else if (Name == "sign" || Name == "lend")
    Found.Needs = registers().Pointer;
  else if (Name == "accept")
    Found.Needs = registers().Slot;
  return Found;
}
