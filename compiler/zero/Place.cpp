// Gives each allocation its fill, in the IR as the front end left it.

#include "common/Annotations.h"
#include "common/NewFunctions.h"
#include "common/Options.h"
#include "common/Settings.h"
#include "zero/Bytes.h"
#include "zero/Explain.h"
#include "zero/Markers.h"
#include "zero/Models.h"
#include "zero/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::zero;

static cl::opt<Policy>
    ChosenPolicy("hauberk-zero",
                 cl::desc("What makes an unwritten byte unsafe"),
                 cl::values(clEnumValN(Policy::Reads, "reads", "Any read"),
                            clEnumValN(Policy::Leaks, "leaks", "A way out"),
                            clEnumValN(Policy::All, "all", "Anything")));
static cl::list<std::string> ModelFiles("hauberk-zero-models",
                                        cl::desc("A file of models"));

namespace {

/// A stack object, or the slot of the function's result.
struct Local {
  bool IsSkipped = false;
  StringRef Subject;
  DebugLoc Declared;
  /// Its life begins after each of these.
  SmallVector<Instruction *, 1> Births;
};

class Placer {
public:
  Placer(Function &F, const Models &Library)
      : F(F), Library(Library), Explains(wantsExplanations(F.getContext())) {}
  void run();

private:
  void collect(Instruction &I);
  CallInst *newSite(const Twine &Subject, const DebugLoc &Where);
  void placeScalar(AllocaInst &Variable, const Local &Known);
  void placeLocal(Value &Object, Local &Known);
  void placeBlock(CallBase &Call, const Effect &Source);

  Function &F;
  const Models &Library;
  bool Explains;
  MapVector<Value *, Local> Locals;
  SmallVector<Instruction *> Annotations;
  SmallVector<std::pair<CallBase *, const Effect *>> Blocks;
  /// Follows the fixed allocas.
  Instruction *Body = nullptr;
  uint64_t Sites = 0;
};

} // namespace

CallInst *Placer::newSite(const Twine &Subject, const DebugLoc &Where) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  B.SetCurrentDebugLocation(Explains ? Where : DebugLoc());
  if (DISubprogram *Scope = F.getSubprogram(); Explains && !Where && Scope)
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), Scope->getLine(), 1, Scope));
  CallInst *Site =
      createMarker(B, Marker::Byte,
                   {B.getInt64(xxh3_64bits(F.getName()) + Sites++),
                    B.getInt8(static_cast<uint8_t>(ChosenPolicy.getValue()))});
  if (Explains)
    setSubject(*Site, Subject.str());
  return Site;
}

/// The first load that can follow a birth with no store between them.
static Instruction *findUnwrittenRead(AllocaInst &Variable,
                                      ArrayRef<Instruction *> Births) {
  // Without a lifetime there may be many variables, so walk back from the
  // loads.
  constexpr size_t MostBlocks = 2000;
  SmallDenseMap<BasicBlock *, SmallVector<Instruction *, 2>, 8> Stops;
  SmallVector<Instruction *> Loads;
  for (User *U : Variable.users())
    if (auto *Store = dyn_cast<StoreInst>(U))
      Stops[Store->getParent()].push_back(Store);
    else if (auto *Load = dyn_cast<LoadInst>(U))
      Loads.push_back(Load);
  auto IsStore = IsaPred<StoreInst>;
  if (all_of(Births, [&](Instruction *Birth) {
        return any_of(Stops[Birth->getParent()], [&](Instruction *Store) {
          return Birth->comesBefore(Store) &&
                 none_of(Loads, [&](Instruction *L) {
                   return L->getParent() == Store->getParent() &&
                          L->comesBefore(Store);
                 });
        });
      }))
    return nullptr;
  for (Instruction *Birth : Births)
    Stops[Birth->getParent()].push_back(Birth);

  SmallPtrSet<BasicBlock *, 16> Seen;
  for (Instruction *Load : reverse(Loads)) {
    SmallVector<Instruction *> Todo{Load};
    while (!Todo.empty()) {
      Instruction *From = Todo.pop_back_val(), *Last = nullptr;
      if (auto Here = Stops.find(From->getParent()); Here != Stops.end())
        for (Instruction *Stop : Here->second)
          if (Stop->comesBefore(From) && (!Last || Last->comesBefore(Stop)))
            Last = Stop;
      if ((Last && !IsStore(Last)) || Seen.size() > MostBlocks)
        return Load;
      if (!Last)
        for (BasicBlock *Before : predecessors(From->getParent()))
          if (Seen.insert(Before).second)
            Todo.push_back(Before->getTerminator());
    }
  }
  return nullptr;
}

/// It will live in a register, where a zero costs next to nothing. A memset
/// would hide from the analysis which pointer or length it holds.
void Placer::placeScalar(AllocaInst &Variable, const Local &Known) {
  Instruction *Read = findUnwrittenRead(Variable, Known.Births);
  if (!Read)
    return;
  Instruction *Store = nullptr;
  for (Instruction *Birth : Known.Births) {
    IRBuilder<> B(Birth->getNextNode());
    B.SetCurrentDebugLocation(Birth->getDebugLoc());
    Store = B.CreateAlignedStore(
        Constant::getNullValue(Variable.getAllocatedType()), &Variable,
        Variable.getAlign());
  }
  if (Explains) {
    Store->setDebugLoc(Known.Declared);
    reportScalar(Known.Subject.empty() ? "a variable" : Known.Subject, *Store,
                 *Read);
  }
}

void Placer::placeLocal(Value &Object, Local &Known) {
  auto *Variable = dyn_cast<AllocaInst>(&Object);
  Type *Element = Variable ? Variable->getAllocatedType()
                           : cast<Argument>(Object).getParamStructRetType();
  if (Known.IsSkipped || !Element || Object.use_empty())
    return;
  // A jump may pass the declaration by.
  if (Variable && none_of(Known.Births, [](Instruction *Birth) {
        return Birth->isLifetimeStartOrEnd();
      }))
    Known.Births.push_back(Variable->getParent() == Body->getParent() &&
                                   Variable->comesBefore(Body)
                               ? Body
                               : Variable);
  const DataLayout &Sizes = F.getDataLayout();
  if (Variable && Variable->isStaticAlloca() &&
      !Variable->isArrayAllocation() && Element->isSingleValueType() &&
      isAllocaPromotable(Variable))
    return placeScalar(*Variable, Known);

  uint64_t Size = Sizes.getTypeAllocSize(Element);
  if (!Size)
    return;
  bool IsAlloca = Variable && Variable->isArrayAllocation();
  if (!Known.Declared)
    Known.Declared = Known.Births.front()->getDebugLoc();
  CallInst *Site =
      newSite(!Known.Subject.empty() ? Known.Subject
              : IsAlloca ? "a block on the stack"
                         : "a stack object of " + utostr(Size) + " bytes",
              Known.Declared);
  for (Instruction *Birth : Known.Births) {
    IRBuilder<> B(Birth->getNextNode());
    B.SetCurrentDebugLocation(Birth->getDebugLoc());
    Value *Length = B.getInt64(Size);
    if (IsAlloca)
      Length = B.CreateMul(
          B.CreateZExtOrTrunc(Variable->getArraySize(), B.getInt64Ty()),
          Length);
    B.CreateMemSet(&Object, Site, Length, Object.getPointerAlignment(Sizes));
  }
}

static std::string subjectOf(const CallBase &Call) {
  std::string Name = Call.getCalledOperand()->getName().str();
  nonMicrosoftDemangle(Call.getCalledOperand()->getName(), Name, false, false);
  Name = "the block from " + Name;
  if (const DebugLoc &Where = Call.getDebugLoc())
    Name += subjectsOfCalls().lookup((Twine(Where.getLine()) + ":" +
                                      Twine(Where.getCol()) + ":" +
                                      sys::path::filename(Where->getFilename()))
                                         .str());
  return Name;
}

static void moveBehind(IRBuilder<> &B, CallBase &Call) {
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call)) {
    if (!Invoke->getNormalDest()->getSinglePredecessor())
      SplitEdge(Invoke->getParent(), Invoke->getNormalDest());
    B.SetInsertPoint(Invoke->getNormalDest()->getFirstInsertionPt());
  } else {
    B.SetInsertPoint(Call.getNextNode());
  }
  B.SetCurrentDebugLocation(Call.getDebugLoc());
}

/// All of it is written, apart from the slack.
static void placeString(CallBase &Call, CallInst *Site) {
  IRBuilder<> B(&Call);
  moveBehind(B, Call);
  Value *Text =
      B.CreateSelect(B.CreateIsNull(&Call), B.CreateGlobalString(""), &Call);
  Value *Size = B.CreateCall(Call.getModule()->getOrInsertFunction(
                                 "strlen", B.getInt64Ty(), B.getPtrTy()),
                             Text);
  Value *Far = B.getInt64(Bytes::Far);
  createMarker(B, Marker::ResizableBlock, {&Call, Size, Far, Far, Site});
}

void Placer::placeBlock(CallBase &Call, const Effect &Source) {
  if (Call.isMustTailCall())
    return;
  CallInst *Site = newSite(Explains ? subjectOf(Call) : "", Call.getDebugLoc());
  if (!Source.Length)
    return placeString(Call, Site);
  IRBuilder<> B(&Call);
  Value *Size = B.getInt64(Source.Length->Factor);
  for (unsigned Parameter : Source.Length->Parameters) {
    Value *Factor =
        B.CreateZExtOrTrunc(Call.getArgOperand(Parameter), B.getInt64Ty());
    Size = Size == B.getInt64(1) ? Factor : B.CreateMul(Size, Factor);
  }
  Value *Given = Source.Pointer ? Call.getArgOperand(*Source.Pointer) : nullptr;
  Value *From = B.getInt64(0);
  if (Source.Does == Effect::Resizes)
    From = createMarker(B, Marker::Usable, Given);
  Marker Kind = Source.Resizable ? Marker::ResizableBlock : Marker::Block;
  if (Source.Other) {
    Kind = Marker::FlaggedBlock;
    Use &Flags = Call.getArgOperandUse(*Source.Other);
    Value *Flag =
        createMarker(B, Marker::Flag, {Site, B.getInt64(Source.ZeroFlag)});
    Flags.set(B.CreateOr(Flags, B.CreateZExtOrTrunc(Flag, Flags->getType())));
  }

  moveBehind(B, Call);
  Value *Block = &Call;
  if (Source.Does == Effect::Allocates && Given)
    Block =
        B.CreateSelect(B.CreateIsNull(&Call), B.CreateLoad(B.getPtrTy(), Given),
                       ConstantPointerNull::get(B.getPtrTy()));
  createMarker(B, Kind, {Block, Size, From, B.getInt64(Bytes::Far), Site});
}

/// With zeroes for its undefined parts, which the optimiser need not copy.
static Constant *defined(Constant *C) {
  if (isa<UndefValue>(C))
    return Constant::getNullValue(C->getType());
  auto *Whole = dyn_cast<ConstantAggregate>(C);
  if (!Whole)
    return C;
  SmallVector<Constant *> Parts;
  for (Value *Part : Whole->operands())
    Parts.push_back(defined(cast<Constant>(Part)));
  if (equal(Parts, Whole->operand_values()))
    return C;
  if (auto *Record = dyn_cast<StructType>(C->getType()))
    return ConstantStruct::get(Record, Parts);
  if (auto *Array = dyn_cast<ArrayType>(C->getType()))
    return ConstantArray::get(Array, Parts);
  return ConstantVector::get(Parts);
}

/// A vector of three is stored as one of four.
static void defineStored(StoreInst &Store) {
  Value *Stored = Store.getValueOperand();
  if (auto *Fixed = dyn_cast<Constant>(Stored))
    Store.setOperand(0, defined(Fixed));
  if (auto *Lanes = dyn_cast<ShuffleVectorInst>(Stored)) {
    SmallVector<int> Mask(Lanes->getShuffleMask());
    replace(Mask, PoisonMaskElem, 0);
    Lanes->setShuffleMask(Mask);
  }
}

void Placer::collect(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Intrinsic::ID Builtin =
      Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
  StringRef Text;
  if (isa<AllocaInst>(I)) {
    Locals[&I];
  } else if (Builtin == Intrinsic::lifetime_start) {
    if (isa<AllocaInst>(Call->getArgOperand(0)))
      Locals[Call->getArgOperand(0)].Births.push_back(Call);
  } else if (Builtin == Intrinsic::var_annotation &&
             getConstantStringInfo(Call->getArgOperand(1), Text) &&
             (Text == SkipAnnotation || Text.starts_with(DeclareAnnotation))) {
    Value *Object = Call->getArgOperand(0);
    Annotations.push_back(Call);
    // The call keeps its place as a birth, but is no use of the object.
    Call->setArgOperand(0, PoisonValue::get(Object->getType()));
    if (!isa<AllocaInst, Argument>(Object))
      return;
    Local &Known = Locals[Object];
    Known.IsSkipped |= !Text.consume_front(DeclareAnnotation);
    Known.Subject = Text;
    Known.Declared = Call->getDebugLoc();
    if (Known.Births.empty())
      Known.Births.push_back(Call);
  } else if (const Model *Known = Call ? Library.find(*Call) : nullptr) {
    if (Known->source() && !Library.isAllocator(F))
      Blocks.emplace_back(Call, Known->source());
  }
}

void Placer::run() {
  for (Instruction &I : instructions(F))
    collect(I);
  std::optional<Settings> S = Settings::of(F);
  if ((!S || S->applied() & Zero) && !F.hasFnAttribute(Attribute::Naked)) {
    Body = IRBuilder<>(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca())
               .CreateIntrinsic(Intrinsic::donothing, {});
    Body->setDebugLoc(DebugLoc());
    Annotations.push_back(Body);
    for (Instruction &I : instructions(F))
      if (auto *Store = dyn_cast<StoreInst>(&I))
        defineStored(*Store);
    for (auto &[Object, Known] : Locals)
      placeLocal(*Object, Known);
    for (auto [Call, Source] : Blocks)
      placeBlock(*Call, *Source);
  }
  for (Instruction *Annotation : Annotations)
    Annotation->eraseFromParent();
}

PreservedAnalyses PlacePass::run(Module &M, ModuleAnalysisManager &) {
  constexpr StringLiteral Done = "hauberk.zero.placed";
  if (!options::asksFor(Zero) || M.getNamedMetadata(Done))
    return PreservedAnalyses::all();
  M.getOrInsertNamedMetadata(Done);
  if (Error Problem = Models::attach(M, ModelFiles)) {
    M.getContext().emitError("hauberk: models " + toString(std::move(Problem)));
    return PreservedAnalyses::all();
  }
  Models Library(M);
  for (Function &F : M)
    if (F.isDeclaration() && !F.hasExternalWeakLinkage() && !F.isVarArg() &&
        F.getReturnType()->isIntOrPtrTy() && Library.isLibcSource(F))
      forwardAddress(F);

  for (GlobalVariable &Global : M.globals())
    if (Global.hasInitializer() && !Global.hasSection())
      Global.setInitializer(defined(Global.getInitializer()));
  for (Function &F : M)
    if (!F.isDeclaration())
      Placer(F, Library).run();
  dropUnusedAnnotationTexts(M);
  return PreservedAnalyses::none();
}
