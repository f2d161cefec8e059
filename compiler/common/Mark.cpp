// Turns the options and exemptions into each function's Settings.

#include "abi/names.h"
#include "common/Annotations.h"
#include "common/IR.h"
#include "common/IgnoreList.h"
#include "common/Options.h"
#include "common/Step.h"
#include "common/Versions.h"
#include "target/Libc.h"
#include "target/Target.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace hauberk;

static cl::opt<bool> GuardsRecover("hauberk-guards-recover",
                                   cl::desc("The guards report and go on"));
static cl::opt<std::string> ReportTo("hauberk-report",
                                     cl::desc("Where reports go"));

namespace {
struct Annotated {
  Protections ByAttribute = 0;
  IgnoreList::Verdict BySourceFile;
};
} // namespace

using Exemptions = DenseMap<const Value *, Annotated>;

static Exemptions takeExemptions(Module &M) {
  Exemptions Result;
  takeAnnotations(M, [&](const Value *Subject, StringRef Text) {
    Protections Set = 0;
    auto Is = [&](StringRef Prefix) {
      return Text.consume_front(Prefix) && !Text.getAsInteger(10, Set);
    };
    if (Is(ExemptByAttributeAnnotation))
      Result[Subject].ByAttribute |= Set;
    else if (Is(ExemptByListAnnotation))
      Result[Subject].BySourceFile.Exempt |= Set;
    else if (Is(ProtectByListAnnotation))
      Result[Subject].BySourceFile.Protect |= Set;
    return Set != 0;
  });
  return Result;
}

/// `Box<int>::name[abi:cxx11]` as the source has it: `Box::name`.
static std::string withoutArguments(StringRef Name) {
  std::string Plain;
  for (unsigned Depth = 0; !Name.empty(); Name = Name.drop_front()) {
    if (!Depth && (Plain.empty() || Plain.back() == ':') &&
        Name.starts_with("operator"))
      return Plain + Name.split("[abi:").first.str();
    Depth += Name.starts_with("<") || Name.starts_with("[");
    if (!Depth)
      Plain += Name.front();
    Depth -= Depth && (Name.starts_with(">") || Name.starts_with("]"));
  }
  return Plain;
}

/// `fun:` takes the symbol, or a C++ name without its parameters.
static IgnoreList::Verdict findByName(const IgnoreList &List,
                                      const Function &F) {
  if (List.empty())
    return {};
  StringRef Symbol = GlobalValue::dropLLVMManglingEscape(F.getName());
  std::string Readable = readableName(Symbol);
  return List.find("fun", {Symbol, Readable, withoutArguments(Readable)});
}

static void usePlainLongjmp(Module &M) {
  if (Function *Checked =
          M.getFunction(Libc::of(M.getTargetTriple()).CheckedLongjmp);
      Checked && Checked->isDeclaration())
    Checked->replaceAllUsesWith(
        M.getOrInsertFunction("siglongjmp", Checked->getFunctionType(),
                              Checked->getAttributes())
            .getCallee());
}

/// The reference pulls the option out of the runtime's archive.
static void chooseForRuntime(Module &M, StringRef Option) {
  M.appendModuleInlineAsm((".globl " + Option + "\n.hidden " + Option).str());
}

/// It overrides the runtime's default. Of several, the linker takes the first.
static void defineDestination(Module &M) {
  constexpr StringLiteral Name = "__hauberk_report_to";
  if (ReportTo.empty() || M.getNamedValue(Name))
    return;
  Constant *Text = ConstantDataArray::getString(M.getContext(), ReportTo);
  auto *Destination =
      new GlobalVariable(M, Text->getType(), /*isConstant=*/true,
                         GlobalValue::WeakAnyLinkage, Text, Name);
  Destination->setVisibility(GlobalValue::HiddenVisibility);
  Destination->setComdat(M.getOrInsertComdat(Name));
  // The runtime may join a link only after its optimisation.
  appendToUsed(M, {Destination});
}

/// Not an option, since clang can record those in the object.
static Expected<uint64_t> readSeed(Protections Requested) {
  uint64_t Seed = 0;
  if ((Requested & Diversify) &&
      StringRef(getenv(SEED_VARIABLE)).getAsInteger(10, Seed))
    return createStringError("diversify has no seed; compile with hauberk-cc");
  return Seed;
}

/// clang leaves the options off some functions that it writes itself: the
/// wrappers of a co_await, resolvers, and copies of fortified routines.
static void completeGenerated(Module &M) {
  auto HasOptions = [](const Function &F) {
    return F.hasFnAttribute("probe-stack") || F.hasStackProtectorFnAttr();
  };
  auto Model = find_if(M, std::mem_fn(&Function::hasStackProtectorFnAttr));
  if (Model == M.end())
    Model = find_if(M, HasOptions);
  if (Model == M.end())
    return;
  for (Function &F : M) {
    bool IsGenerated = !F.hasFnAttribute("stack-protector-buffer-size") ||
                       F.getName().contains(".__await_suspend_wrapper__");
    if (F.isDeclaration() || Settings::of(F).Requested || HasOptions(F) ||
        !IsGenerated)
      continue;
    copyBaseline(F, *Model);
    // A resolver may run before the thread has a guard word.
    if (F.hasFnAttribute(Attribute::StackProtectReq)) {
      F.removeFnAttr(Attribute::StackProtectReq);
      F.addFnAttr(Attribute::StackProtectStrong);
    }
  }
}

static void takeFortifyComment(Module &M) {
  rewriteAssembly(M, [](StringRef Text) {
    auto [Before, Rest] = Text.rsplit(FortifyComment);
    auto [Level, After] = Rest.split('\n');
    return Level.getAsInteger(10, options::FortifyLevel)
               ? Text.str()
               : (Before + After).str();
  });
}

/// The answer lasts from the first run of this step to the second. So IR that
/// is saved afterwards does not vouch for what is merged with it.
static bool comesFromSource(Module &M) {
  if (takeCarrier(M, FromSource))
    return M.getOrInsertNamedMetadata(FromSource);
  NamedMDNode *Known = M.getNamedMetadata(FromSource);
  if (Known)
    M.eraseNamedMetadata(Known);
  return Known;
}

static bool isUnmarked(const Function &F) {
  return !F.isDeclaration() && !Settings::of(F).Requested;
}

static void warnOfForeignIR(Module &M) {
  if (any_of(M, isUnmarked) && isFirstTime(M, "hauberk.foreign"))
    M.getContext().diagnose(DiagnosticInfoGeneric(
        "hauberk: " + M.getModuleIdentifier() +
            " is IR from another compiler, so it gets neither `pointers` nor "
            "`zero`; compile its source with hauberk-cc",
        DS_Warning));
}

static Error mark(Module &M) {
  std::optional<Protections> Requested =
      parseProtections(options::ProtectionList);
  std::optional<Protections> Recovering = parseProtections(options::Recover);
  if (!Requested || !Recovering)
    return createStringError(
        "unknown protection in '" +
        (Requested ? options::Recover : options::ProtectionList) + "'");
  if (Error Problem = Processor::checkSupport(M.getTargetTriple()))
    return Problem;
  Expected<IgnoreList> List = IgnoreList::load(options::IgnoreLists);
  if (!List)
    return createStringError("ignore list " + toString(List.takeError()));
  Expected<uint64_t> Seed = readSeed(*Requested);
  if (!Seed)
    return Seed.takeError();

  if ((*Requested & NeedSource) && !comesFromSource(M)) {
    warnOfForeignIR(M);
    *Requested &= ~NeedSource;
  }
  takeFortifyComment(M);
  if (options::PlainLongjmp)
    usePlainLongjmp(M);
  if (*Requested & (Baseline | Cookies))
    completeGenerated(M);
  Exemptions Annotations = takeExemptions(M);
  Protections WholeFile =
      List->find("mainfile", {M.getSourceFileName()}).Exempt;
  bool NeedsRuntime = *Requested & Pointers; // for globals too
  for (Function &F : M) {
    if (!isUnmarked(F))
      continue;
    Annotated Known = Annotations.lookup(&F);
    Settings S;
    S.Requested = *Requested;
    S.ExemptByAttribute = Known.ByAttribute;
    S.ExemptByList =
        findByName(*List, F).over(Known.BySourceFile.over(WholeFile));
    S.FortifyLevel = options::FortifyLevel;
    S.Recovering = *Recovering;
    S.Strict = options::Strict && (*Requested & Pointers);
    S.Verify = options::Verify;
    S.Seed = *Seed;
    S.attachTo(F);
    NeedsRuntime |= S.applies(Returns | Jitter);
  }
  defineDestination(M);
  if (!NeedsRuntime)
    return Error::success();

  addLinkGuard(M);
  if (options::RequireExecuteOnly)
    chooseForRuntime(M, EXECUTE_ONLY_SYMBOL);
  if (options::Undumpable)
    chooseForRuntime(M, UNDUMPABLE_SYMBOL);
  if (GuardsRecover)
    chooseForRuntime(M, WITH_RECOVER_SYMBOL);
  return Error::success();
}

/// Leaves alone the functions that have Settings already, and does nothing at
/// link time, where there are no options.
static bool markModule(Module &M) {
  if (options::ProtectionList.empty())
    return false;
  if (Error Problem = mark(M))
    M.getContext().emitError("hauberk: " + toString(std::move(Problem)));
  return true;
}

static const ModuleStep<markModule> MarkStep("hauberk-mark");
