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
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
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
  bool IsScalar = false;
  Instruction *UnwrittenRead = nullptr;
};

class Placer {
public:
  Placer(Function &F, const Models &Library)
      : F(F), Library(Library), Explains(wantsExplanations(F.getContext())) {}
  void run();

private:
  void collect(Instruction &I);
  CallInst *newSite(const Twine &Subject, const DebugLoc &Where);
  bool isAlwaysBorn(AllocaInst &Variable, const Local &Known);
  void survey(AllocaInst &Variable, Local &Known);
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
  std::optional<DominatorTree> Dominators;
  uint64_t Sites = 0;
};

} // namespace

CallInst *Placer::newSite(const Twine &Subject, const DebugLoc &Where) {
  IRBuilder<> B(Body);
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

/// A load that can follow a birth with no store between them.
static Instruction *findUnwrittenRead(AllocaInst &Variable,
                                      ArrayRef<Instruction *> Births) {
  constexpr size_t MostBlocks = 500;
  SmallMapVector<BasicBlock *, SmallVector<Instruction *, 4>, 8> Steps;
  for (Instruction *Birth : Births)
    Steps[Birth->getParent()].push_back(Birth);
  for (User *U : Variable.users())
    if (auto *I = cast<Instruction>(U); isa<LoadInst, StoreInst>(I))
      Steps[I->getParent()].push_back(I);

  // The blocks that end with it written, and those that end with it unwritten.
  SmallDenseMap<BasicBlock *, bool, 8> EndsWritten;
  SmallVector<Instruction *> Firsts;
  for (auto &[Block, Own] : Steps) {
    sort(Own, [](Instruction *A, Instruction *B) { return A->comesBefore(B); });
    if (isa<LoadInst>(Own.front()))
      Firsts.push_back(Own.front());
    for (Instruction *I : Own)
      if (!isa<LoadInst>(I))
        EndsWritten[Block] = isa<StoreInst>(I);
      else if (!EndsWritten.lookup_or(Block, true))
        return I;
  }
  if (all_of(make_second_range(EndsWritten),
             [](bool Written) { return Written; }))
    return nullptr;

  SmallPtrSet<BasicBlock *, 16> Seen;
  for (Instruction *Load : reverse(Firsts)) {
    SmallVector<BasicBlock *> Todo{Load->getParent()};
    while (!Todo.empty()) {
      for (BasicBlock *Before : predecessors(Todo.pop_back_val())) {
        if (!EndsWritten.lookup_or(Before, true) || Seen.size() > MostBlocks)
          return Load;
        if (!EndsWritten.contains(Before) && Seen.insert(Before).second)
          Todo.push_back(Before);
      }
    }
  }
  return nullptr;
}

/// Whether no jump passes the declaration by.
bool Placer::isAlwaysBorn(AllocaInst &Variable, const Local &Known) {
  if (Known.Births.empty())
    return false;
  Instruction *Birth = Known.Births.front();
  if (Birth->isLifetimeStartOrEnd())
    return true;
  if (!Dominators)
    Dominators.emplace(F);
  return all_of(Variable.uses(),
                [&](Use &U) { return Dominators->dominates(Birth, U); });
}

/// Changes nothing, since the order of a block's instructions is costly to
/// renew.
void Placer::survey(AllocaInst &Variable, Local &Known) {
  if (!isAlwaysBorn(Variable, Known))
    Known.Births.push_back(Variable.getParent() == Body->getParent() &&
                                   Variable.comesBefore(Body)
                               ? Body
                               : &Variable);
  Known.IsScalar = Variable.isStaticAlloca() && !Variable.isArrayAllocation() &&
                   Variable.getAllocatedType()->isSingleValueType() &&
                   isAllocaPromotable(&Variable);
  if (Known.IsScalar)
    Known.UnwrittenRead = findUnwrittenRead(Variable, Known.Births);
}

/// It will live in a register, where a zero costs next to nothing. A memset
/// would hide from the analysis which pointer or length it holds.
void Placer::placeScalar(AllocaInst &Variable, const Local &Known) {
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
                 *Known.UnwrittenRead);
  }
}

void Placer::placeLocal(Value &Object, Local &Known) {
  auto *Variable = dyn_cast<AllocaInst>(&Object);
  Type *Element = Variable ? Variable->getAllocatedType()
                           : cast<Argument>(Object).getParamStructRetType();
  if (Known.IsSkipped || !Element || Object.use_empty())
    return;
  if (Known.IsScalar) {
    if (Known.UnwrittenRead)
      placeScalar(*Variable, Known);
    return;
  }
  const DataLayout &Sizes = F.getDataLayout();
  uint64_t Size = Sizes.getTypeAllocSize(Element);
  if (!Size || Known.Births.empty())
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
  std::string Name =
      "the block from " + readableName(Call.getCalledOperand()->getName());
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

static Value *product(IRBuilder<> &B, CallBase &Call, const Amount &Factors) {
  Value *Size = B.getInt64(Factors.Factor);
  for (unsigned Parameter : Factors.Parameters) {
    Value *Factor =
        B.CreateZExtOrTrunc(Call.getArgOperand(Parameter), B.getInt64Ty());
    Size = Size == B.getInt64(1) ? Factor : B.CreateMul(Size, Factor);
  }
  return Size;
}

void Placer::placeBlock(CallBase &Call, const Effect &Source) {
  if (Call.isMustTailCall())
    cast<CallInst>(Call).setTailCallKind(CallInst::TCK_None);
  CallInst *Site = newSite(Explains ? subjectOf(Call) : "", Call.getDebugLoc());
  if (!Source.Length)
    return placeString(Call, Site);
  IRBuilder<> B(&Call);
  Value *Size = product(B, Call, *Source.Length);
  Value *Given = Source.Pointer ? Call.getArgOperand(*Source.Pointer) : nullptr;
  Value *From = B.getInt64(0);
  if (Source.Does == Effect::Resizes)
    From = Source.Within ? product(B, Call, *Source.Within)
                         : createMarker(B, Marker::Usable, Given);
  Marker Kind = Library.find(Call)->IsUsers ? Marker::PoolBlock : Marker::Block;
  if (Source.Resizable)
    Kind = Marker::ResizableBlock;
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

/// va_arg copies whole registers, so the rest of one that holds a struct's
/// short field becomes that struct's padding.
static void widenVariadic(CallBase &Call) {
  constexpr unsigned WordBits = 64;
  for (Use &Part :
       drop_begin(Call.args(), Call.getFunctionType()->getNumParams())) {
    Type *Narrow = Part->getType();
    unsigned Bits = Narrow->getPrimitiveSizeInBits();
    if (!Bits || Bits >= WordBits || isa<IntrinsicInst>(Call) ||
        Call.paramHasAttr(Part.getOperandNo(), Attribute::NoUndef))
      continue;
    IRBuilder<> B(&Call);
    Value *Word =
        B.CreateZExt(B.CreateBitCast(Part, B.getIntNTy(Bits)), B.getInt64Ty());
    Part.set(Narrow->isIntegerTy() ? Word
                                   : B.CreateBitCast(Word, B.getDoubleTy()));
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
             Text.consume_front(AnnotationPrefix)) {
    Value *Object = Call->getArgOperand(0);
    Annotations.push_back(Call);
    // The call keeps its place as a birth, but is no use of the object.
    Call->setArgOperand(0, PoisonValue::get(Object->getType()));
    if (!isa<AllocaInst, Argument>(Object))
      return;
    Local &Known = Locals[Object];
    auto Kind = static_cast<Declaration>(Text.front());
    Known.IsSkipped |= Kind == Declaration::Skipped;
    Known.Subject = Text.drop_front();
    Known.Declared = Call->getDebugLoc();
    if (Kind == Declaration::Birth &&
        (Known.Births.empty() || isa<Argument>(Object)))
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
      else if (auto *Call = dyn_cast<CallBase>(&I))
        widenVariadic(*Call);
    for (auto &[Object, Known] : Locals)
      if (auto *Variable = dyn_cast<AllocaInst>(Object))
        survey(*Variable, Known);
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
