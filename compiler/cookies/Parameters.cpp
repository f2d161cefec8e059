// Parameters on the stack lie above the cookie, so an overflow can change them
// before it is found. A function with a cookie uses copies instead.

#include "cookies/Locals.h"

#include "common/Annotations.h"
#include "common/IR.h"
#include "target/Target.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::cookies;

static constexpr unsigned WordBits = 64;

/// An interrupt handler edits its caller's frame on purpose, and a guaranteed
/// tail call passes the structures on in their slots.
static bool needsParametersInPlace(const Function &F) {
  return Processor::of(F).isInterruptHandler(F) ||
         any_of(F, [](const BasicBlock &B) {
           return B.getTerminatingMustTailCall();
         });
}

SmallVector<Shadow, 0> cookies::shadowStructures(Function &F) {
  SmallVector<Shadow, 0> Shadows;
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  for (Argument &Parameter : F.args()) {
    if (!Parameter.hasByValAttr() || Parameter.use_empty() ||
        needsParametersInPlace(F))
      continue;
    AllocaInst *Local = B.CreateAlloca(Parameter.getParamByValType());
    Align Given = Parameter.getParamAlign().valueOrOne();
    Local->setAlignment(std::max(Local->getAlign(), Given));
    Parameter.replaceAllUsesWith(Local);
    Shadows.push_back(
        {&Parameter, Local,
         B.CreateMemCpy(
             Local, Local->getAlign(), &Parameter, Given,
             F.getDataLayout().getTypeAllocSize(Local->getAllocatedType()))});
  }
  return Shadows;
}

/// As its members are reached, or else as a buffer.
static Type *typeOfRecord(Argument &Parameter, uint64_t Size) {
  const DataLayout &Layout = Parameter.getParent()->getDataLayout();
  for (User *U : Parameter.users())
    if (auto *Member = dyn_cast<GetElementPtrInst>(U);
        Member && Layout.getTypeAllocSize(Member->getSourceElementType()) ==
                      TypeSize::getFixed(Size))
      return Member->getSourceElementType();
  return ArrayType::get(Type::getInt8Ty(Parameter.getContext()), Size);
}

void cookies::copyRecordsOfCaller(Function &F) {
  for (IntrinsicInst *Note : allOf<IntrinsicInst>(F)) {
    StringRef Text;
    uint64_t Size = 0, Alignment = 0;
    if (Note->getIntrinsicID() != Intrinsic::var_annotation ||
        !getConstantStringInfo(Note->getArgOperand(1), Text) ||
        !Text.consume_front(ByValueAnnotation) ||
        Text.consumeInteger(10, Size) ||
        Text.drop_front().getAsInteger(10, Alignment))
      continue;
    auto *Parameter = dyn_cast<Argument>(Note->getArgOperand(0));
    Note->eraseFromParent();
    if (!Parameter || levelOf(F) == Level::Off || needsParametersInPlace(F))
      continue;
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    AllocaInst *Local = B.CreateAlloca(typeOfRecord(*Parameter, Size));
    Local->setAlignment(Align(Alignment));
    Parameter->replaceAllUsesWith(Local);
    B.SetInsertPointPastAllocas(&F);
    B.CreateMemCpy(Local, Local->getAlign(), Parameter, Align(1), Size);
    // A thunk passes the record on, in a call that clang marks as touching no
    // local.
    for (CallInst *Call : allOf<CallInst>(F))
      Call->setTailCall(false);
  }
}

void Shadow::undo() const {
  Copy->eraseFromParent();
  Local->replaceAllUsesWith(Parameter);
  Local->eraseFromParent();
}

/// How many words surely arrive in general registers.
static unsigned registersOf(const Function &F) {
  return is_contained({CallingConv::C, CallingConv::Fast}, F.getCallingConv())
             ? Processor::of(F).argumentRegisters(F)
             : 0;
}

/// Code generation takes a parameter's slot for constant, and loads from it
/// whenever that suits.
static Value *readOnce(IRBuilder<> &B, Value *V) {
  Type *Own = V->getType();
  if (Own->isArrayTy()) {
    Value *Copy = PoisonValue::get(Own);
    for (unsigned Index : seq<unsigned>(Own->getArrayNumElements()))
      Copy = B.CreateInsertValue(
          Copy, readOnce(B, B.CreateExtractValue(V, Index)), Index);
    return Copy;
  }
  Type *Word = Own->isPointerTy() ? Own : B.getIntNTy(WordBits);
  return B.CreateTrunc(opaqueCopy(B, B.CreateZExt(V, Word)), Own);
}

void cookies::shadowScalars(Function &F) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
  uint64_t Words = 0;
  for (Argument &Parameter : F.args()) {
    unsigned Own = wordsOf(Parameter);
    Words += Own;
    if (!Own || Words <= registersOf(F) || Parameter.use_empty() ||
        (Own > 1 && !Parameter.getType()->isArrayTy()) ||
        Parameter.hasSwiftErrorAttr())
      continue;
    SmallVector<Use *> Uses(make_pointer_range(Parameter.uses()));
    Value *Copy = readOnce(B, &Parameter);
    for (Use *U : Uses)
      U->set(Copy);
  }
}
