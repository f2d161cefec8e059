// Works out how the pointers in each global's initialiser get their tags. For
// most that is a note for the runtime's start-up. A thread-local variable has a
// function that its users call, which signs it once in each thread.

#include "pointers/ir/Instrument.h"

#include "common/Annotations.h"
#include "common/IR.h"
#include "common/Versions.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

namespace {
struct InitialWord {
  uint64_t Offset;
  unsigned Action, Site;
};
} // namespace

static constexpr StringLiteral SignerSuffix = ".hauberk";

static GlobalValue *asFunction(Value *V) {
  if (auto *Cast = dyn_cast<PtrToIntOperator>(V))
    V = Cast->getPointerOperand();
  auto *Global = dyn_cast<GlobalValue>(V);
  return Global && Global->getValueType()->isFunctionTy() ? Global : nullptr;
}

void pointers::addTarget(Value *Function, unsigned Label, StringRef Type,
                         bool IfFolded) {
  GlobalValue *Target = asFunction(Function);
  if (!Target)
    return;
  // Metadata is no use, so the function may still be removed.
  LLVMContext &Context = Target->getContext();
  Target->getParent()
      ->getOrInsertNamedMetadata(TargetsMetadata)
      ->addOperand(MDNode::get(
          Context,
          {ConstantAsMetadata::get(Target),
           ConstantAsMetadata::get(
               ConstantInt::get(Type::getInt64Ty(Context), Label)),
           MDString::get(Context, Type),
           ConstantAsMetadata::get(ConstantInt::getBool(Context, IfFolded))}));
}

/// Clang gives any record a named type, unless it must pad it.
static bool looksLikeMember(const Constant &C) {
  auto *Pair = dyn_cast<StructType>(C.getType());
  return Pair && Pair->isLiteral() && !Pair->isPacked() &&
         Pair->getNumElements() == 2 &&
         all_of(Pair->elements(), [](Type *T) { return T->isIntegerTy(64); });
}

/// Visits a whole before its parts.
static void forEachConstant(Constant *C, uint64_t Offset,
                            const DataLayout &Layout,
                            function_ref<void(uint64_t, Constant *)> Visit) {
  Visit(Offset, C);
  if (!isa<ConstantAggregate>(C))
    return;
  auto *Record = dyn_cast<StructType>(C->getType());
  for (unsigned Index = 0; Index < C->getNumOperands(); ++Index) {
    auto *Part = cast<Constant>(C->getOperand(Index));
    forEachConstant(
        Part,
        Offset + (Record
                      ? Layout.getStructLayout(Record)->getElementOffset(Index)
                      : Index * Layout.getTypeAllocSize(Part->getType())),
        Layout, Visit);
  }
}

void pointers::forEachMemberWord(
    GlobalVariable &Global,
    function_ref<void(uint64_t, Constant *, unsigned)> Visit) {
  forEachConstant(Global.getInitializer(), 0, Global.getDataLayout(),
                  [&](uint64_t Offset, Constant *C) {
                    if (!isa<ConstantStruct>(C) || !looksLikeMember(*C))
                      return;
                    Visit(Offset, C->getAggregateElement(0U), ANY_MEMBER);
                    Visit(Offset + WordSize, C->getAggregateElement(1),
                          ANY_ADJUSTMENT);
                  });
}

static Constant *wordAt(GlobalVariable &Global, uint64_t Offset) {
  return ConstantFoldLoadFromConst(Global.getInitializer(),
                                   Type::getInt64Ty(Global.getContext()),
                                   APInt(64, Offset), Global.getDataLayout());
}

/// Spells parts out, but for the elements that hold none of these sorted
/// offsets.
static void expand(ArrayRef<Slot> Slots, uint64_t Base, ArrayRef<uint64_t> Set,
                   std::vector<Slot> &Out) {
  for (const Slot &S : Slots) {
    if (!S.Part) {
      Out.emplace_back(S).Offset += Base;
      continue;
    }
    uint64_t Start = Base + S.Offset;
    for (const uint64_t *Next = lower_bound(Set, Start);
         Next != Set.end() && *Next < Start + S.Size;) {
      uint64_t Element = Start + alignDown(*Next - Start, S.stride());
      expand(*S.Part, Element, Set, Out);
      Next = lower_bound(Set, Element + S.stride());
    }
  }
}

/// `Info` is null for what the compiler made, such as a template's argument.
static SmallVector<InitialWord> planWords(GlobalVariable &Global,
                                          const Marker *Info) {
  DenseMap<uint64_t, Constant *> Leaves;
  SmallVector<uint64_t> Pointers, Nonzero;
  forEachConstant(Global.getInitializer(), 0, Global.getDataLayout(),
                  [&](uint64_t Offset, Constant *C) {
                    if (isa<ConstantAggregate>(C) ||
                        (isa<ConstantData>(C) && !isa<ConstantInt>(C)))
                      return;
                    if (Info && !C->isNullValue()) {
                      Leaves[Offset] = C;
                      Nonzero.push_back(Offset);
                    }
                    if (asFunction(C) || isVtable(C))
                      Pointers.push_back(Offset);
                  });

  std::vector<Slot> Slots;
  if (Info)
    expand(Info->Slots, 0, Nonzero, Slots);
  SmallVector<InitialWord> Words;
  DenseSet<uint64_t> Typed, Untyped;
  for (const Slot &S : Slots) {
    if (!S.Site) {
      for (uint64_t Offset = 0; Offset < S.Size && !Pointers.empty();
           Offset += WordSize)
        Untyped.insert(S.Offset + Offset);
      continue;
    }
    uint64_t Start = S.Offset - (S.kind() == POINTER_ADJUSTMENT ? WordSize : 0);
    Constant *Value = Leaves.lookup(Start);
    // Only its adjustment may tell the first virtual function from null.
    if (!Value && is_contained({POINTER_MEMBER, POINTER_ADJUSTMENT}, S.kind()))
      Value = Leaves.lookup(Start + WordSize);
    if (!Value)
      continue;
    Typed.insert(S.Offset);
    if (S.OwnLabel && (S.OwnLabel != S.label() || (S.Site & SITE_STRICT)))
      addTarget(Value, S.OwnLabel, S.Text.Type);
    addTarget(Value, S.label(), "", /*IfFolded=*/!Global.isThreadLocal());
    // A thread may still load the first value while another stores the second.
    unsigned Shared =
        Global.isConstant() || Global.isThreadLocal() ? 0 : SITE_SHARED;
    Words.push_back({S.Offset, INITIAL_SIGN, S.label() | Shared});
    if (S.Relaxed)
      Words.push_back({S.Offset, INITIAL_LEND, S.label()});
  }
  forEachMemberWord(Global, [&](uint64_t Offset, Constant *, unsigned Label) {
    auto Holds = [&](const Slot &S) {
      return !S.Site && Offset - S.Offset < S.Size;
    };
    if (!Typed.contains(Offset) && (!Info || any_of(Slots, Holds)))
      Words.push_back({Offset, INITIAL_LEND, Label});
  });
  for (uint64_t Offset : Pointers) {
    if (Typed.contains(Offset))
      continue;
    unsigned Label =
        Info && !Untyped.contains(Offset) ? LENT_AS_DATA : LENT_FOR_ANY_USE;
    addTarget(wordAt(Global, Offset), Label, "", /*IfFolded=*/true);
    Words.push_back({Offset, INITIAL_LEND,
                     asFunction(wordAt(Global, Offset)) ? Label : ANY_VTABLE});
  }
  return Words;
}

/// Signs or lends a thread's copy of the words with this action. Many are read
/// from a constant table.
static void emitInitial(Builder &B, GlobalVariable &Variable, Value *Object,
                        ArrayRef<InitialWord> Words, unsigned Action) {
  enum Column : uint8_t { Contents, Offset, Site, Columns };
  auto Emit = [&](Builder &B, function_ref<Value *(Column)> Cell) {
    Value *V = Cell(Contents), *Label = Cell(Site);
    Value *Witness = B.arrived(V);
    if (Action == INITIAL_LEND)
      B.emit(Primitive::Lend, {Witness, Label});
    else
      B.emit(Primitive::Sign,
             {V, B.CreateInBoundsPtrAdd(Object, Cell(Offset)), Label, Witness});
  };
  SmallVector<Constant *> Cells;
  for (const InitialWord &Word : Words)
    if (Word.Action == Action)
      Cells.append({wordAt(Variable, Word.Offset), B.getInt64(Word.Offset),
                    B.getInt64(Word.Site)});
  size_t Rows = Cells.size() / Columns;
  if (Rows <= InlineWords) {
    for (size_t Row = 0; Row < Rows; ++Row)
      Emit(B, [&](Column C) { return Cells[Row * Columns + C]; });
    return;
  }
  Constant *Data =
      ConstantArray::get(ArrayType::get(B.getInt64Ty(), Cells.size()), Cells);
  auto *Table =
      new GlobalVariable(B.module(), Data->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, Data, "hauberk.initial");
  Table->setComdat(B.GetInsertBlock()->getParent()->getComdat());
  emitLoop(B, Rows, [&](Builder &Round, Value *Index) {
    Value *Row = Round.CreateInBoundsGEP(
        ArrayType::get(Round.getInt64Ty(), Columns), Table, Index);
    Emit(Round, [&](Column C) {
      return Round.CreateLoad(Round.getInt64Ty(), Round.at(Row, C * WordSize));
    });
  });
}

static void createSigner(GlobalVariable &Variable,
                         ArrayRef<InitialWord> Words) {
  Module &M = *Variable.getParent();
  IRBuilder<> Code(M.getContext());
  Function *Signer =
      createFunction(M, FunctionType::get(Code.getVoidTy(), /*isVarArg=*/false),
                     Variable.hasLocalLinkage() ? GlobalValue::InternalLinkage
                                                : GlobalValue::WeakODRLinkage,
                     Variable.getName() + SignerSuffix);
  Signer->setVisibility(Variable.getVisibility());
  Signer->setDoesNotThrow();
  // Clearing it only has the constants signed again.
  auto *Flag = new GlobalVariable(M, Code.getInt1Ty(), /*isConstant=*/false,
                                  Signer->getLinkage(), Code.getFalse(),
                                  Signer->getName() + ".done", nullptr,
                                  Variable.getThreadLocalMode());
  Flag->setVisibility(Variable.getVisibility());
  Flag->setComdat(Signer->getComdat());

  BasicBlock *Entry = BasicBlock::Create(M.getContext(), "", Signer);
  BasicBlock *Work = BasicBlock::Create(M.getContext(), "", Signer);
  BasicBlock *Exit = BasicBlock::Create(M.getContext(), "", Signer);
  Code.SetInsertPoint(Entry);
  Value *Done = Code.CreateThreadLocalAddress(Flag);
  Code.CreateCondBr(Code.CreateLoad(Code.getInt1Ty(), Done), Exit, Work);
  ReturnInst::Create(M.getContext(), Exit);
  Builder B(PlainBranch::Create(Exit, Work));
  Value *Object = B.CreateThreadLocalAddress(&Variable);
  for (unsigned Action : {INITIAL_SIGN, INITIAL_LEND})
    emitInitial(B, Variable, Object, Words, Action);
  B.CreateStore(B.getTrue(), Done);
}

static void describe(GlobalVariable &Global, const Marker *Info) {
  SmallVector<InitialWord> Words = planWords(Global, Info);
  if (Words.empty())
    return;
  if (Global.isThreadLocal())
    return createSigner(Global, Words);
  SmallVector<uint32_t> Table;
  for (const InitialWord &Word : Words)
    Table.append({uint32_t(Word.Offset),
                  Word.Site | Word.Action << INITIAL_ACTION_SHIFT});
  Table.append(2, 0);
  LLVMContext &Context = Global.getContext();
  Global.setMetadata(
      WordsMetadata,
      MDNode::get(Context, ConstantAsMetadata::get(
                               ConstantDataArray::get(Context, Table))));
}

void pointers::lendInitialiser(GlobalVariable &Global) {
  describe(Global, nullptr);
}

using Descriptions = DenseMap<const Value *, Marker>;

/// Gives each unnamed object that an initialiser points to its own slots.
static void distribute(const Value *Subject, ArrayRef<Slot> Slots,
                       Descriptions &Known) {
  auto *Global =
      const_cast<GlobalVariable *>(dyn_cast<GlobalVariable>(Subject));
  if (!Global || !Global->hasInitializer())
    return;
  Marker Own{Op::Trusted, {}};
  while (!Slots.empty()) {
    const Slot &S = Slots.consume_front();
    if (!S.Nested) {
      Own.Slots.push_back(S);
      continue;
    }
    if (auto *Address =
            dyn_cast_or_null<PtrToIntOperator>(wordAt(*Global, S.Offset)))
      distribute(getUnderlyingObject(Address->getPointerOperand()),
                 Slots.take_front(S.Nested), Known);
    Slots = Slots.drop_front(S.Nested);
  }
  Known.try_emplace(Global, std::move(Own));
}

void pointers::describeGlobals(Module &M) {
  Descriptions Known;
  takeAnnotations(M, [&](const Value *Subject, StringRef Text) {
    std::optional<Marker> Info = Marker::decode(Text);
    if (Info)
      distribute(Subject, Info->Slots, Known);
    return Info.has_value();
  });
  for (GlobalVariable *Global : to_vector(make_pointer_range(M.globals()))) {
    StringRef Name = Global->getName();
    if (Global->isDeclarationForLinker() || Name.starts_with("llvm.") ||
        isAbiTable(*Global) || isSpilledConstant(Global) ||
        Global->getAddressSpace())
      continue;
    auto Found = Known.find(Global);
    // libstdc++ builds this coroutine's frame by hand.
    bool IsTyped =
        Found != Known.end() && !Name.contains("noop_coroutine_promise");
    describe(*Global, IsTyped ? &Found->second : nullptr);
  }
}

/// C++ may reach the variable through a wrapper function.
static GlobalVariable *threadLocalBehind(Value *Address) {
  auto *Call = dyn_cast<CallBase>(Address);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee)
    return nullptr;
  if (Callee->getIntrinsicID() == Intrinsic::threadlocal_address)
    return dyn_cast<GlobalVariable>(Call->getArgOperand(0));
  for (ReturnInst *Return : allOf<ReturnInst>(*Callee))
    if (Return->getReturnValue())
      return threadLocalBehind(Return->getReturnValue());
  return nullptr;
}

void pointers::instrumentThreadLocal(const Mark &Access) {
  GlobalVariable *Variable = threadLocalBehind(Access.operand());
  if (!Variable)
    return;
  Module &M = *Variable->getParent();
  std::string Name = (Variable->getName() + SignerSuffix).str();
  Function *Signer = M.getFunction(Name);
  if (!Signer && !Variable->isDeclarationForLinker())
    return;
  // Before a wrapper, which may run the variable's initialiser.
  Builder B(cast<Instruction>(Access.operand()));
  if (!Signer)
    Signer =
        Function::Create(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
                         GlobalValue::ExternalWeakLinkage, Name, M);
  if (Signer->isDeclaration())
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateIsNotNull(Signer), B.GetInsertPoint(), /*Unreachable=*/false));
  B.SetCurrentDebugLocation(Access.Call->getDebugLoc());
  B.CreateCall(Signer)->setDoesNotThrow();
}
