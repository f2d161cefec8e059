#include "returns/Passes.h"

#include "common/Settings.h"
#include "returns/Personality.h"
#include "returns/Plan.h"
#include "returns/Prepare.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LegacyPassManager.h"

using namespace llvm;
using namespace hauberk;

/// Why a function is left as it is, if it is.
static std::optional<ReturnsMethod> exemption(const MachineFunction &MF,
                                              const Settings &S) {
  const Function &F = MF.getFunction();
  if (!(S.Requested & Returns))
    return ReturnsMethod::Off;
  if (S.ExemptByAttribute & Returns)
    return ReturnsMethod::ExemptAttribute;
  if (S.ExemptByList & Returns)
    return ReturnsMethod::ExemptIgnoreList;
  if (F.hasFnAttribute(Attribute::Naked))
    return ReturnsMethod::ExemptNaked;
  if (F.getCallingConv() == CallingConv::X86_INTR || MF.callsEHReturn())
    return ReturnsMethod::ExemptSpecial;
  return std::nullopt;
}

namespace {

/// Runs one step on each function. `Tag` gives each step a pass ID of its own.
template <typename Tag> class Step : public MachineFunctionPass {
public:
  using Work = std::function<void(MachineFunction &, const Settings &)>;

  static inline char ID;
  Step(const char *Name, Work Run)
      : MachineFunctionPass(ID), Name(Name), Run(std::move(Run)) {}

  StringRef getPassName() const override { return Name; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    Settings S = Settings::of(MF.getFunction()).value_or(Settings());
    Run(MF, S);
    if (S.Verify)
      MF.verify(nullptr, Name, &errs());
    return true;
  }

private:
  const char *Name;
  Work Run;
};

} // namespace

void hauberk::addReturnsPasses(legacy::PassManagerBase &PM,
                               TargetPassConfig &Config,
                               std::shared_ptr<ReturnsOutcome> Outcome) {
  PM.add(createPreparation());

  auto Current = std::make_shared<Plan>();
  auto MakePlan = [Current](MachineFunction &MF, const Settings &S) {
    *Current = {};
    if (std::optional<ReturnsMethod> Reason = exemption(MF, S))
      Current->Outcome.Method = *Reason;
    else
      *Current = planReturns(MF);
  };
  auto Emit = [Current, Outcome = std::move(Outcome)](MachineFunction &MF,
                                                      const Settings &S) {
    emitReturns(MF, *Current, S.recovers(Returns));
    *Outcome = Current->Outcome;
  };
  auto Note = [Current](MachineFunction &MF, const Settings &) {
    noteCalls(MF, *Current);
  };

  // The last pass before frame lowering.
  AnalysisID Previous = Config.getOptLevel() == CodeGenOptLevel::None
                            ? &FixupStatepointCallerSavedID
                            : &ShrinkWrapID;
  Config.insertPass(
      Previous, new Step<struct Planning>("Hauberk returns: plan", MakePlan));
  Config.insertPass(&PrologEpilogCodeInserterID,
                    new Step<struct Emitting>("Hauberk returns: emit", Emit));
  // After the passes that merge, move and schedule code.
  Config.insertPass(&StackMapLivenessID,
                    new Step<struct Noting>("Hauberk returns: notes", Note));
  Config.insertPass(&StackMapLivenessID, createPersonalityPass(Current));
}
