#include "library/Models.h"

#include "common/Annotations.h"
#include "common/IR.h"
#include "common/Options.h"
#include "common/Step.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DiagnosticInfo.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::library;

/// Each holds the texts of models files. As in BoundVariable, the second has
/// the user's.
static constexpr StringLiteral MetadataName[] = {"hauberk.models",
                                                 "hauberk.zero.models"};

static void attach(Module &M, bool IsUsers, StringRef Text) {
  LLVMContext &Context = M.getContext();
  M.getOrInsertNamedMetadata(MetadataName[IsUsers])
      ->addOperand(MDNode::get(Context, MDString::get(Context, Text)));
}

static void warnOfMisfits(Module &M) {
  Models Library(M);
  for (Function &F : M)
    for (CallBase *Call : allOf<CallBase>(F))
      if (Library.missesUsersModel(*Call))
        M.getContext().diagnose(DiagnosticInfoGeneric(
            "hauberk: the call of '" +
                demangle(Call->getCalledOperand()->getName()) + "' in '" +
                demangle(F.getName()) +
                "' does not fit its model, so its block is not zeroed and no "
                "tags are carried; correct the model's parameters",
            DS_Warning));
}

/// Keeps the user's files and the front end's lines in the module, for all
/// later passes and the link step. Warns of calls that miss their model.
static bool attachModels(Module &M) {
  if (!options::asksFor(Zero | Pointers))
    return false;
  if (!userFiles().Problem.empty())
    M.getContext().emitError("hauberk: models " + userFiles().Problem);
  for (const std::string &Text : userFiles().Texts)
    attach(M, /*IsUsers=*/true, Text);
  for (bool IsUsers : {false, true})
    if (std::optional<StringRef> Text = takeCarrier(M, BoundVariable[IsUsers]))
      attach(M, IsUsers, *Text);
  if (!userFiles().Texts.empty())
    warnOfMisfits(M);
  return true;
}

static const ModuleStep<attachModels> AttachStep("hauberk-attach-models");

Models::Models(const Module &M) : M(M) {
  SmallPtrSet<const MDNode *, 4> Seen;
  for (bool IsUsers : {false, true})
    if (const NamedMDNode *Files = M.getNamedMetadata(MetadataName[IsUsers]))
      for (const MDNode *File : Files->operands())
        if (Seen.insert(File).second)
          consumeError(Attached.add(
              "", cast<MDString>(File->getOperand(0))->getString(), IsUsers));
}

StringRef library::plainName(const Function &F) {
  StringRef Name = GlobalValue::dropLLVMManglingEscape(F.getName());
  Name.consume_back(".inline");
  return Name;
}

/// A line with a witness counts only once the front end has bound it.
static const Model *latest(ArrayRef<Model> Lines) {
  const auto *Found =
      find_if(Lines, [](const Model &Each) { return Each.Witness.empty(); });
  return Found == Lines.end() ? nullptr : Found;
}

const Model *library::libcModel(StringRef Symbol) {
  return latest(shipped()[Symbol]);
}

static const Model *libcModel(StringRef Symbol, const Module &M) {
  const Model *Own = latest(shippedOnlyFor(M.getTargetTriple())[Symbol]);
  return Own ? Own : libcModel(Symbol);
}

const Model *Models::named(StringRef Symbol) const {
  const Model *Found = latest(Attached[Symbol]);
  if (M.getCodeModel() == CodeModel::Kernel)
    return Found && Found->IsUsers ? Found : nullptr;
  return Found ? Found : ::libcModel(Symbol, M);
}

bool Models::isAllocator(const Function &F) const {
  // The runtime's stand-ins for malloc and its kin.
  if (!F.isDeclaration() && M.getNamedValue("__hauberk_draw_place"))
    return true;
  const Model *Found = named(plainName(F));
  if (!Found || Found->IsUsers)
    return Found && Found->source();
  // Any other library's allocator has callers that know no model of it.
  return Found == libcModel(plainName(F)) && !F.hasLocalLinkage() &&
         (Found->source() || Found->find(Effect::Jitters));
}

std::vector<StringRef>
Models::symbols(function_ref<bool(const Model &)> Wanted) const {
  std::vector<StringRef> Names;
  for (StringRef Name : shipped().names())
    if (const Model *Found = libcModel(Name);
        Found && named(Name) && Wanted(*Found))
      Names.push_back(Name);
  for (StringRef Name : Attached.names()) {
    const Function *F = M.getFunction(Name);
    const Model *Found = named(Name);
    // A library's own tables of allocators lie behind its modelled functions.
    if (F && F->hasAddressTaken() && Found && Wanted(*Found) &&
        (Found->IsUsers || F->isDeclaration()))
      Names.push_back(F->getName());
  }
  return Names;
}

static const Function *calleeOf(const CallBase &Call) {
  return dyn_cast<Function>(
      Call.getCalledOperand()->stripPointerCastsAndAliases());
}

bool library::isLibcs(const CallBase &Call, const Model &Known) {
  return &Known == ::libcModel(plainName(*calleeOf(Call)), *Call.getModule());
}

static Shape::Kind kindOf(const Type *T) {
  if (T->isPointerTy())
    return Shape::Pointer;
  return T->isIntegerTy() ? Shape::Integer : Shape::Other;
}

Shape library::shapeOf(const FunctionType &Type) {
  return {kindOf(Type.getReturnType()),
          to_vector(map_range(Type.params(), kindOf))};
}

const Model *Models::of(const CallBase &Call) const {
  const Function *Callee = calleeOf(Call);
  const Model *Found = Callee ? named(plainName(*Callee)) : nullptr;
  if (!Found)
    return nullptr;
  Shape Called{kindOf(Call.getType()), {}};
  for (const Value *Argument : Call.args())
    Called.Arguments.push_back(kindOf(Argument->getType()));
  return Found->fits(Called) ? Found : nullptr;
}

const Model *Models::find(const CallBase &Call) const {
  const Model *Found = of(Call);
  if (!Found)
    return nullptr;
  const Function &Callee = *calleeOf(Call);
  bool IsOwn = !Callee.isDeclarationForLinker() &&
               !Callee.getName().ends_with(".inline");
  return IsOwn && isLibcs(Call, *Found) && !isAllocator(Callee) ? nullptr
                                                                : Found;
}

bool Models::missesUsersModel(const CallBase &Call) const {
  const Function *Callee = calleeOf(Call);
  const Model *Found = Callee ? named(plainName(*Callee)) : nullptr;
  return Found && Found->IsUsers && (Found->source() || Found->mover()) &&
         !of(Call);
}

Value *library::emitAmount(IRBuilderBase &B, CallBase &Call,
                           const Amount &Size) {
  return emitAmount(B, SmallVector<Value *>(Call.args()), Size);
}

Value *library::emitAmount(IRBuilderBase &B, ArrayRef<Value *> Arguments,
                           const Amount &Size) {
  Value *Product = B.getInt64(Size.Factor);
  for (unsigned Parameter : Size.Parameters) {
    Value *Factor = B.CreateZExtOrTrunc(Arguments[Parameter], B.getInt64Ty());
    Product = Product == B.getInt64(1) ? Factor : B.CreateMul(Product, Factor);
  }
  return Product;
}

Value *library::emitCondition(IRBuilderBase &B, CallBase &Call,
                              const Condition &When) {
  if (When.Kind == Condition::Always)
    return B.getTrue();
  Value *Result = &Call;
  if (Result->getType()->isPointerTy())
    Result = B.CreatePtrToInt(Result, B.getInt64Ty());
  return B.CreateICmp(When.Kind == Condition::If       ? CmpInst::ICMP_EQ
                      : When.Kind == Condition::Unless ? CmpInst::ICMP_NE
                                                       : CmpInst::ICMP_SGE,
                      Result,
                      ConstantInt::get(Result->getType(), When.Result,
                                       /*IsSigned=*/true,
                                       /*ImplicitTrunc=*/true));
}
