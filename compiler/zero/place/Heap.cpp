// The fills of the blocks that modelled functions allocate.

#include "zero/place/Place.h"

#include "common/Dispatch.h"
#include "zero/Bytes.h"
#include "zero/Explain.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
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

/// How much of the old block the call keeps, at most.
static Value *keptBy(IRBuilder<> &B, CallBase &Call, const Effect &Resizing,
                     Value *Old) {
  if (!Resizing.Within)
    return createMarker(B, Marker::Usable, Old);
  return B.CreateSelect(B.CreateIsNull(Old), B.getInt64(0),
                        emitAmount(B, Call, *Resizing.Within));
}

static void placeBlock(Sites &Made, CallBase &Call, const Model &Known) {
  const Effect &Source = *Known.source();
  if (Call.isMustTailCall())
    cast<CallInst>(Call).setTailCallKind(CallInst::TCK_None);
  CallInst *Site =
      Made.add(Made.Explains ? subjectOf(Call) : "", Call.getDebugLoc());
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
    Block =
        B.CreateSelect(B.CreateIsNull(&Call), B.CreateLoad(B.getPtrTy(), Given),
                       ConstantPointerNull::get(B.getPtrTy()));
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
  SmallVector<std::pair<CallBase *, const Model *>> Calls;
  for (Instruction &I : instructions(Made.F))
    if (auto *Call = dyn_cast<CallBase>(&I))
      if (const Model *Known = Library.find(*Call); Known && Known->source())
        Calls.emplace_back(Call, Known);

  for (auto [Call, Known] : Calls)
    placeBlock(Made, *Call, *Known);
}
