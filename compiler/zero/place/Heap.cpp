// The fills of the blocks that modelled functions allocate.

#include "zero/place/Place.h"

#include "common/Dispatch.h"
#include "common/IR.h"
#include "zero/Bytes.h"
#include "zero/Explain.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::library;
using namespace hauberk::zero;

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
  B.SetInsertPoint(pointBehind(Call));
  B.SetCurrentDebugLocation(Call.getDebugLoc());
}

/// All of it is written, apart from the slack.
static void placeString(CallBase &Call, CallInst *Site) {
  IRBuilder<> B(&Call);
  moveBehind(B, Call);
  Value *Text =
      B.CreateSelect(B.CreateIsNull(&Call), B.CreateGlobalString(""), &Call);
  FunctionCallee Measure = helperOf(
      Call, "strlen", FunctionType::get(B.getInt64Ty(), B.getPtrTy(), false));
  if (isOptional(Measure.getCallee()))
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateIsNotNull(Measure.getCallee()), B.GetInsertPoint(),
        /*Unreachable=*/false));
  Value *Length = B.CreateCall(Measure, Text);
  Value *Far = B.getInt64(Bytes::Far);
  createMarker(B, Marker::ResizableBlock,
               {&Call, B.CreateAdd(Length, B.getInt64(1)), Far, Far, Site});
}

Value *zero::storedBlock(IRBuilder<> &B, Value *Result, Value *Out) {
  return B.CreateSelect(B.CreateIsNull(Result), B.CreateLoad(B.getPtrTy(), Out),
                        ConstantPointerNull::get(B.getPtrTy()));
}

/// For getline: what the buffer has gained, behind the line and its final zero.
static void placeBuffer(CallBase &Call, unsigned Line, unsigned Capacity,
                        CallInst *Site) {
  IRBuilder<> B(&Call);
  Value *Zero = B.getInt64(0);
  // A null argument only makes the call fail.
  Value *Nothing = B.CreateGlobalString(std::string(sizeof(uint64_t), '\0'));
  auto Load = [&](Type *T, unsigned Parameter) {
    Value *At = Call.getArgOperand(Parameter);
    return B.CreateAlignedLoad(
        T, B.CreateSelect(B.CreateIsNull(At), Nothing, At), Align());
  };
  Value *Old = Load(B.getPtrTy(), Line);
  Value *OldSize =
      B.CreateSelect(B.CreateIsNull(Old), Zero, Load(B.getInt64Ty(), Capacity));
  moveBehind(B, Call);
  Value *Block = Load(B.getPtrTy(), Line);
  Value *Size = Load(B.getInt64Ty(), Capacity);
  Instruction *Next = &*B.GetInsertPoint();
  B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateICmpUGT(Size, OldSize),
                                             Next, /*Unreachable=*/false));
  Value *Written = B.CreateBinaryIntrinsic(
      Intrinsic::smax, Zero,
      B.CreateAdd(B.CreateSExtOrTrunc(&Call, B.getInt64Ty()), B.getInt64(1)));
  createMarker(B, Marker::ResizableBlock,
               {Block, Size,
                B.CreateBinaryIntrinsic(Intrinsic::umax, OldSize, Written),
                B.getInt64(Bytes::Far), Site});
}

/// Calls a function such as talloc_get_size. The reference is weak, as a
/// program may have the model's function without it.
static Value *askForSize(IRBuilder<> &B, CallBase &Call, const Effect &Resizing,
                         Value *Old) {
  Module &M = *Call.getModule();
  auto *Type = FunctionType::get(B.getInt64Ty(), B.getPtrTy(), false);
  if (!M.getNamedValue(Resizing.Sizer))
    Function::Create(Type, GlobalValue::ExternalWeakLinkage, Resizing.Sizer, M);
  FunctionCallee Sizer = M.getOrInsertFunction(Resizing.Sizer, Type);
  Value *CanAsk =
      B.CreateAnd(B.CreateIsNotNull(Sizer.getCallee()), B.CreateIsNotNull(Old));
  return emitIf(B, CanAsk, B.getInt64(Bytes::Far),
                [&] { return B.CreateCall(Sizer, Old); });
}

/// How much of the old block the call keeps, at most.
static Value *keptBy(IRBuilder<> &B, CallBase &Call, const Effect &Resizing,
                     Value *Old) {
  if (!Resizing.Within)
    return createMarker(B, Marker::Usable, Old);
  Value *Size = Resizing.Sizer.empty() ? emitAmount(B, Call, *Resizing.Within)
                                       : askForSize(B, Call, Resizing, Old);
  return B.CreateSelect(B.CreateIsNull(Old), B.getInt64(0), Size);
}

static void placeBlock(Sites &Made, CallBase &Call, const Model &Known) {
  const Effect &Source = *Known.source();
  if (Call.isMustTailCall())
    cast<CallInst>(Call).setTailCallKind(CallInst::TCK_None);
  CallInst *Site =
      Made.add(Made.Explains ? subjectOf(Call) : "", Call.getDebugLoc());
  if (Source.Does == Effect::Buffers && Source.Pointer && Source.Other)
    return placeBuffer(Call, *Source.Pointer, *Source.Other, Site);
  if (!Source.Length)
    return placeString(Call, Site);
  IRBuilder<> B(&Call);
  Value *Size = emitAmount(B, Call, *Source.Length);
  Value *Given = Source.Pointer ? Call.getArgOperand(*Source.Pointer) : nullptr;
  Value *From = B.getInt64(0);
  if (Source.Filled)
    From = B.getInt64(Bytes::Far);
  else if (Source.Does == Effect::Resizes)
    From = keptBy(B, Call, Source, Given);
  Marker Kind = Source.Resizable ? Marker::ResizableBlock : Marker::Block;
  if (Source.Other) {
    Kind =
        Source.Resizable ? Marker::FlaggedResizableBlock : Marker::FlaggedBlock;
    Use &Flags = Call.getArgOperandUse(*Source.Other);
    // The mask keeps the other flags known to the optimiser.
    Value *Bit = B.getInt64(Source.Flag);
    Value *Flag = B.CreateAnd(createMarker(B, Marker::Flag, {Site, Bit}), Bit);
    Flags.set(B.CreateOr(Flags, B.CreateZExtOrTrunc(Flag, Flags->getType())));
  }

  moveBehind(B, Call);
  Value *Block = &Call;
  if (Source.Does == Effect::Allocates && Given)
    Block = storedBlock(B, &Call, Given);
  if (Block->getType()->isIntegerTy()) {
    Block = B.CreateIntToPtr(Block, B.getPtrTy());
    if (Made.Explains)
      Explanation{"its address is not given as a pointer"}.attachTo(*Site);
  }
  CallInst *Fill =
      createMarker(B, Kind, {Block, Size, From, B.getInt64(Bytes::Far), Site});
  if (isLibcs(Call, Known))
    Fill->addFnAttr(Attribute::get(B.getContext(), FromLibrary));
}

void zero::placeOnHeap(Sites &Made, const Models &Library) {
  if (Library.isAllocator(Made.F))
    return;
  for (CallBase *Call : allOf<CallBase>(Made.F))
    if (const Model *Known = Library.find(*Call); Known && Known->source())
      placeBlock(Made, *Call, *Known);
}
