// The markers of objects that are copied, passed, or changed atomically.

#include "pointers/ir/Instrument.h"

#include "common/IR.h"
#include "common/Settings.h"
#include "common/Versions.h"
#include "target/Target.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

/// Raw storage that is passed by value is searched this far.
static constexpr uint64_t PassedWords = 64;

static void forEachWord(const Slot &S, function_ref<void(uint64_t)> Visit) {
  for (uint64_t Word = 0; Word < std::min(S.Size / WordSize, PassedWords);
       ++Word)
    Visit(S.Offset + Word * WordSize);
}

static uint64_t lengthOf(const MemTransferInst &Copy) {
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  return Length ? Length->getZExtValue() : 0;
}

/// The slots within a range, with offsets from its start.
static std::vector<Slot> slice(ArrayRef<Slot> Slots, uint64_t Start,
                               uint64_t Length) {
  std::vector<Slot> Result;
  // A copy may leave out the padding at the end of a part.
  for (const Slot &S : Slots)
    if (S.Offset >= Start &&
        S.Offset - Start + (S.Part ? WordSize : S.Size) <= Length)
      Result.emplace_back(S).Offset -= Start;
  return Result;
}

void pointers::copyTags(MemTransferInst &Copy, ArrayRef<Slot> Slots) {
  Builder B(&Copy);
  Value *To = Copy.getRawDest(), *From = Copy.getRawSource();
  if (Copy.getDestAddressSpace() || Copy.getSourceAddressSpace())
    return;
  if (areFew(Slots)) {
    for (const Slot &S : Slots)
      forEachWord(S, [&](uint64_t Offset) {
        Value *Old = B.at(From, Offset), *New = B.at(To, Offset);
        Value *V = B.loadWord(Old);
        auto [Witness, Label] = B.label(V, Old);
        B.emit(Primitive::Resign, {V, New, Label, Witness});
      });
    return;
  }
  // The runtime looks for the tags of many.
  SmallVector<std::pair<uint64_t, uint64_t>> Runs;
  for (const Slot &S : Slots) {
    uint64_t End = std::min(S.Offset + S.Size, lengthOf(Copy));
    if (!Runs.empty() && Runs.back().second == S.Offset)
      Runs.back().second = End;
    else
      Runs.push_back({S.Offset, End});
  }
  if (Runs.size() > InlineWords)
    Runs = {{0, lengthOf(Copy)}};
  for (auto [Start, End] : Runs)
    B.emit(Primitive::Move,
           {B.getInt64(End - Start), B.at(To, Start), B.at(From, Start)});
}

static void trustAs(Builder &B, Value *Object, Value *Contents,
                    ArrayRef<Slot> Slots) {
  auto Sign = [](Builder &B, ArrayRef<Value *> Objects, const Slot &S) {
    if (!S.Site)
      return;
    Value *V = B.loadWord(B.at(Objects[1], S.Offset));
    B.sign(V, B.at(Objects[0], S.Offset), S.Site, B.arrived(V));
  };
  applyToSlots(B, {"sign", Sign}, {Object, Contents}, Slots);
}

/// For a constant with a union in it: the functions that it holds, whichever
/// member they are.
static void lendUntyped(Builder &B, Value *Object, ArrayRef<Slot> Slots) {
  auto Lend = [](Builder &B, ArrayRef<Value *> Objects, const Slot &S) {
    if (!S.Site)
      forEachWord(S, [&](uint64_t Offset) {
        B.lend(B.arrived(B.loadWord(B.at(Objects[0], Offset))),
               LENT_FOR_ANY_USE);
      });
  };
  applyToSlots(B, {"lend", Lend}, Object, Slots);
  std::vector<Slot> Leaves = Slots;
  bool HasUnion = false;
  forEachLeaf(Leaves, [&](Slot &S) { HasUnion |= !S.Site; });
  auto *Whole =
      dyn_cast<GlobalVariable>(getUnderlyingObject(withoutMarkers(Object)));
  if (HasUnion && Whole && Whole->hasInitializer())
    forEachMemberWord(*Whole, [&](uint64_t, Constant *Word, unsigned Label) {
      B.lend(Word, Label);
    });
}

void pointers::trust(Builder &B, Value *Object, ArrayRef<Slot> Slots) {
  trustAs(B, Object, Object, Slots);
}

/// The argument that clang has put in this local, if it is a whole pointer.
static Argument *argumentIn(Value *Local) {
  for (User *U : Local->users())
    if (auto *Store = dyn_cast<StoreInst>(U);
        Store && Store->getPointerOperand() == Local)
      if (auto *Given = dyn_cast<Argument>(Store->getValueOperand());
          Given && Given->getType()->isPointerTy())
        return Given;
  return nullptr;
}

static void trusted(Builder &B, const Mark &M) {
  bool IsParameter = isa<IntrinsicInst>(M.Call) && M.Info.Slots.size() == 1;
  if (Argument *Given = IsParameter ? argumentIn(M.operand()) : nullptr;
      Given && M.slot().Site && !M.slot().Offset)
    return B.sign(Given, M.operand(), M.slot().Site, Given);
  trust(B, M.operand(), M.Info.Slots);
}

using Answered = function_ref<void(uint64_t Offset, Value *Witness)>;

static void checkMember(Builder &B, Value *Address, const Slot &S,
                        std::pair<Value *, Value *> Words, Purpose How,
                        Answered Answer) {
  Value *V = Words.first;
  auto [Pointer, Adjustment] = B.checkMember(V, Words.second, Address, S.Site);
  Settings Own = Settings::of(*B.GetInsertBlock()->getParent());
  bool IsExempt = Own.ExemptByAttribute & Pointers;
  if (How == Purpose::Escape && !IsExempt) {
    // A virtual function is a marked offset into the vtable, and no address.
    bool InAdjustment = Processor::of(B).marksVirtualInAdjustment();
    Value *IsVirtual = B.CreateAnd(
        B.CreateTrunc(InAdjustment ? Words.second : V, B.getInt1Ty()),
        B.CreateICmpULE(V, B.getInt64(LAST_VTABLE_OFFSET)));
    Pointer = B.alarmIf(B.CreateAnd(B.failed(Pointer), IsVirtual), Pointer, V,
                        S.Text, Purpose::Call);
    // Any other odd number could lead from a vtable to anywhere.
    if (!InAdjustment)
      V = B.CreateAnd(V, ~uint64_t(1));
  }
  Answer(S.Offset, B.require(Pointer, V, S.Text, How));
  // After a report, the program goes on with what it had.
  bool GoesOn = IsExempt || Own.recovers(Pointers);
  Answer(S.Offset + WordSize, GoesOn ? B.arrived(Words.second) : Adjustment);
}

/// `Word` gives the value at an offset, and `Answer` gets what to go on with.
static void checkWords(Builder &B, Value *Object, ArrayRef<Slot> Slots,
                       function_ref<Value *(uint64_t)> Word, Purpose How,
                       Answered Answer) {
  for (const Slot &S : Slots) {
    if (!S.Site) {
      // The receiver cannot know which member is in use, and so signs none.
      forEachWord(S, [&](uint64_t Offset) {
        Value *V = Word(Offset);
        auto [Witness, Label] = B.label(V, B.at(Object, Offset));
        B.emit(Primitive::Lend, {Witness, Label});
      });
      continue;
    }
    if (S.kind() == POINTER_ADJUSTMENT)
      continue;
    Value *V = Word(S.Offset), *Address = B.at(Object, S.Offset);
    if (S.kind() == POINTER_MEMBER)
      checkMember(B, Address, S, {V, Word(S.Offset + WordSize)}, How, Answer);
    else
      Answer(S.Offset, B.require(B.check(V, Address, S.Site), V, S.Text, How));
  }
}

/// Whether it is a local, or a parameter or result in memory.
static bool isOwn(const Value *Object) {
  const auto *Given = dyn_cast<Argument>(Object);
  return Given ? Given->hasPointeeInMemoryValueAttr() || isDeadOnReturn(*Given)
               : isa<AllocaInst>(Object);
}

void pointers::check(Builder &B, Value *Object, ArrayRef<Slot> Slots,
                     Purpose How) {
  // A shared function would not know whose check it makes.
  const Function &F = *B.GetInsertBlock()->getParent();
  bool IsExempt = Settings::of(F).ExemptByAttribute & Pointers;
  std::vector<Slot> Named = Slots;
  forEachLeaf(Named, [&](Slot &S) {
    if (S.Site)
      S.Text.Allowance = allowanceOf(S.Text, F);
  });
  auto Check = [&](Builder &B, ArrayRef<Value *> Objects, const Slot &S) {
    auto Word = [&](uint64_t At) { return B.loadWord(B.at(Objects[0], At)); };
    auto Answer = [&](uint64_t At, Value *Witness) {
      if (!isOwn(Objects[0]))
        return;
      if (How == Purpose::Escape)
        Witness = B.leaving(Witness);
      bool IsAddress = S.kind() != POINTER_MEMBER;
      B.CreateAlignedStore(IsAddress ? B.as(B.getPtrTy(), Witness) : Witness,
                           B.at(Objects[0], At), Align(1));
    };
    if (!IsExempt || !S.Site)
      checkWords(B, Objects[0], S, Word, How, Answer);
  };
  StringRef Name = IsExempt ? "excuse" : How == Purpose::Call ? "use" : "pass";
  applyToSlots(B, {Name, Check}, Object, Named);
}

/// Clang evaluates the other arguments, which may call, before it reads a
/// record that is passed. The check waits for that.
static void leaves(const Mark &M) {
  SmallVector<Instruction *> Readers = usersOf(M.Call);
  Instruction *First = M.Call->getNextNode();
  if (!Readers.empty() && !isa<PHINode>(Readers.back()) &&
      all_of(Readers, [&](Instruction *I) {
        return I->getParent() == Readers.back()->getParent();
      }))
    First = *min_element(Readers, std::mem_fn(&Instruction::comesBefore));
  Builder B(First, M.Call->getDebugLoc());
  check(B, M.operand(), M.Info.Slots, Purpose::Escape);
}

/// `va_arg` is a foreign site, as the caller may be unhardened.
static void fetched(Builder &B, const Mark &M) {
  auto Fetch = [](Builder &B, ArrayRef<Value *> Objects, const Slot &S) {
    if (!S.Site)
      return;
    Value *Address = B.at(Objects[0], S.Offset), *V = B.loadWord(Address);
    B.sign(V, Address, S.Site, B.accept(V, S.Site | SITE_FOREIGN));
  };
  applyToSlots(B, {"fetch", Fetch}, M.operand(), M.Info.Slots);
}

/// As in a union, each valid pointer gets a tag by value and type.
static void lent(Builder &B, const Mark &M) {
  std::vector<Slot> Untyped = M.Info.Slots;
  forEachLeaf(Untyped, [](Slot &S) { S.Site = 0; });
  check(B, M.operand(), Untyped, Purpose::Escape);
}

/// Signs what was written, if it is valid as the type that it had. Where that
/// is not known, a foreign site must take it.
static void adopt(const Mark &M) {
  std::vector<Slot> Types = M.Info.Slots;
  if (Types.size() == 1)
    Types.front().Site |= SITE_FOREIGN;
  for (Instruction *Writer : usersOf(M.Call)) {
    if (auto *Call = dyn_cast<CallInst>(Writer);
        isa<LoadInst, CallBrInst>(Writer) || (Call && Call->isMustTailCall()) ||
        !Writer->mayWriteToMemory())
      continue;
    Builder B = Builder::after(Writer);
    Value *V = B.loadWord(M.Call);
    B.sign(V, M.Call, M.slot().Site, B.checkAsAny(V, M.Call, Types));
  }
}

static Value *wordOf(Builder &B, Value *Whole, uint64_t Offset) {
  return B.word(Offset ? B.CreateLShr(Whole, Offset * CHAR_BIT) : Whole);
}

static void signAtomicWrite(const Mark &M, Instruction &Write, Value *New) {
  // A marked value is stored by an initialisation or assignment, and has its
  // own validity.
  if (New->getType()->isStructTy() || markerOf(New))
    return;
  Builder B(&Write);
  for (const Slot &S : M.Info.Slots) {
    if (!S.Site)
      continue;
    Value *V = wordOf(B, New, S.Offset), *Address = B.at(M.Call, S.Offset);
    // An exchange may fail, and the old value needs its tag until then.
    if (!isa<StoreInst>(Write)) {
      Value *Now = B.loadWord(Address);
      Value *Witness = B.check(Now, Address, S.Site);
      Value *Label = B.CreateSelect(B.failed(Witness), B.getInt64(0),
                                    B.getInt64(S.label() | SITE_SHARED));
      B.emit(Primitive::Resign, {Now, Address, Label, Witness});
    }
    B.sign(V, Address, S.Site | SITE_SHARED, B.arrived(V));
  }
}

/// `Read` gives the whole object as one number, whose users get the witnesses.
static void checkWholeRead(Value *Object, ArrayRef<Slot> Slots,
                           Instruction &Read) {
  SmallVector<Use *> Uses(make_pointer_range(Read.uses()));
  Builder B = Builder::after(&Read);
  bool IsExchange = isa<AtomicCmpXchgInst>(Read);
  Value *Old = IsExchange ? B.CreateExtractValue(&Read, 0) : &Read, *New = Old;
  auto Word = [&](uint64_t Offset) { return wordOf(B, Old, Offset); };
  auto Answer = [&](uint64_t Offset, Value *Witness) {
    Type *T = Old->getType();
    unsigned Bits = T->isIntegerTy() ? T->getIntegerBitWidth() : 0;
    unsigned From = Offset * CHAR_BIT, To = From + WordSize * CHAR_BIT;
    if (Bits <= WordSize * CHAR_BIT) {
      New = B.as(T, Witness);
      return;
    }
    Value *Rest = B.CreateAnd(New, ~APInt::getBitsSet(Bits, From, To));
    New = B.CreateOr(Rest, B.CreateShl(B.CreateZExt(Witness, T), From));
  };
  checkWords(B, Object, Slots, Word, Purpose::Escape, Answer);
  if (IsExchange)
    New = B.CreateInsertValue(&Read, New, 0);
  for (Use *U : Uses)
    U->set(New);
}

static void atomic(const Mark &M) {
  for (Instruction *I : usersOf(M.Call)) {
    if (auto *Store = dyn_cast<StoreInst>(I);
        Store && Store->getPointerOperand() == M.Call)
      signAtomicWrite(M, *I, Store->getValueOperand());
    else if (auto *Swap = dyn_cast<AtomicRMWInst>(I))
      signAtomicWrite(M, *I, Swap->getValOperand());
    else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(I))
      signAtomicWrite(M, *I, Exchange->getNewValOperand());
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I) ||
        (isa<LoadInst>(I) && !I->getType()->isStructTy()))
      checkWholeRead(M.Call, M.Info.Slots, *I);
  }
}

/// An operand of an atomic operation that is passed by address.
static void receive(const Mark &M) {
  for (Instruction *I : usersOf(M.Call)) {
    if (isa<LoadInst>(I) && I->getType()->isIntOrPtrTy()) {
      checkWholeRead(M.Call, M.Info.Slots, *I);
    } else if (isa<LoadInst>(I)) {
      Builder B(I);
      check(B, M.Call, M.Info.Slots, Purpose::Escape);
    } else if (isa<StoreInst>(I)) {
      Builder B(I->getNextNode());
      trust(B, M.Call, M.Info.Slots);
    }
  }
}

/// One that is passed by value waits in a temporary of clang's, while the later
/// ones are evaluated.
static void operand(const Mark &M) {
  Instruction *Write = nullptr;
  Value *Kept = nullptr;
  for (Instruction *Reader : usersOf(M.Call)) {
    Write = isa<LoadInst>(Reader) && Reader->hasOneUse() ? Reader->user_back()
                                                         : Reader;
    if (auto *Copy = dyn_cast<MemTransferInst>(Write))
      Kept = Copy->getRawDest();
    else if (auto *Store = dyn_cast<StoreInst>(Write))
      Kept = Store->getPointerOperand();
  }
  leaves(M);
  if (!isa_and_nonnull<AllocaInst>(Kept))
    return;
  for (Instruction *Reader : usersOf(Kept)) {
    if (isa<LoadInst>(Reader) && Reader->getType()->isIntOrPtrTy()) {
      checkWholeRead(Kept, M.Info.Slots, *Reader);
    } else if (Reader != Write) {
      Builder B(Reader);
      check(B, Kept, M.Info.Slots, Purpose::Escape);
    }
  }
  Builder B = Builder::after(Write);
  trust(B, Kept, M.Info.Slots);
}

/// A scalar of hauberk_sign or hauberk_check.
static void data(const Mark &M) {
  const Slot &S = M.slot();
  auto Check = [&](Builder &B, Value *V) {
    Value *Word = B.word(V);
    Value *IsValid =
        B.emit(Primitive::ValidData, {Word, M.Call, B.getInt64(S.label())});
    B.alarmIf(B.CreateNot(IsValid), Word, Word, S.Text, Purpose::Call);
  };
  auto Loads = to_vector(make_filter_range(usersOf(M.Call), IsaPred<LoadInst>));
  for (Instruction *Load : Loads) {
    Builder B = Builder::after(Load);
    Check(B, Load);
  }
  if (!Loads.empty())
    return;
  Builder B = Builder::after(M.Call);
  Value *At = B.at(M.Call, S.Offset);
  Value *V = B.CreateAlignedLoad(B.getIntNTy(S.Size * CHAR_BIT), At, Align(1));
  if (M.Info.Operation == Op::Used)
    return Check(B, V);
  B.emit(Primitive::SignData, {B.word(V), At, B.getInt64(S.label())});
}

static void copiesMembers(const Mark &M) {
  Function &F = *M.Call->getFunction();
  for (MemTransferInst *Copy : allOf<MemTransferInst>(F)) {
    APInt Offset(64, 0);
    if (!markerOf(Copy->getRawSource()) &&
        isa<LoadInst>(Copy->getRawDest()->stripAndAccumulateConstantOffsets(
            F.getDataLayout(), Offset, /*AllowNonInbounds=*/true)))
      copyTags(*Copy,
               slice(M.Info.Slots, Offset.getZExtValue(), lengthOf(*Copy)));
  }
}

static void caught(const Mark &M) {
  for (Instruction *I : usersOf(M.operand()))
    if (auto *Copy = dyn_cast<MemTransferInst>(I);
        Copy && Copy->getRawDest() == M.operand() &&
        isa<CallBase>(Copy->getRawSource()) && !markerOf(Copy->getRawSource()))
      copyTags(*Copy, M.Info.Slots);
}

/// Where `?:` chooses between a variable and a constant that has no tags.
static void signSpilledArms(Value *Address, ArrayRef<Slot> Slots) {
  auto *Choice = dyn_cast<PHINode>(Address);
  if (!Choice)
    return;
  for (BasicBlock *From : Choice->blocks()) {
    Value *Arm = Choice->getIncomingValueForBlock(From);
    Builder B(From->getTerminator());
    if (isa<Constant>(Arm) && isSpilledConstant(getUnderlyingObject(Arm)))
      trust(B, Arm, Slots);
    else
      signSpilledArms(Arm, Slots);
  }
}

/// An open slot takes the member functions whose addresses the program takes.
static void noteMemberFunction(const Mark &M) {
  for (User *U : M.operand()->users())
    if (auto *Store = dyn_cast<StoreInst>(U))
      if (auto *Pair = dyn_cast<ConstantStruct>(Store->getValueOperand()))
        addTarget(Pair->getOperand(0), M.slot().label(), "");
}

static void copied(const Mark &M) {
  signSpilledArms(M.operand(), M.Info.Slots);
  bool Arrived = M.Info.Operation == Op::Arrived, NeedsOwnTags = false;
  if (Arrived && !M.Info.Slots.empty() && M.slot().kind() == POINTER_MEMBER)
    noteMemberFunction(M);
  bool IsConstant = isSpilledConstant(getUnderlyingObject(M.operand()));
  for (Instruction *I : usersOf(M.Call)) {
    auto *Copy = dyn_cast<MemTransferInst>(I);
    if (!Copy || Copy->getRawSource() != M.Call) {
      NeedsOwnTags |= !isa<LoadInst>(I) || !I->getType()->isStructTy();
      continue;
    }
    std::vector<Slot> Slots = slice(M.Info.Slots, 0, lengthOf(*Copy));
    Builder B(Copy);
    if (IsConstant)
      lendUntyped(B, M.Call, Slots);
    if (Arrived || IsConstant)
      trustAs(B, Copy->getRawDest(), M.Call, Slots);
    else
      copyTags(*Copy, Slots);
  }
  if (Arrived && NeedsOwnTags) {
    Builder B = Builder::after(M.Call);
    trust(B, M.Call, M.Info.Slots);
  }
}

void hauberk::pointers::instrumentObjects(ArrayRef<Mark> Marks) {
  for (const Mark &M : Marks) {
    if (!M.Info.Slots.empty() && M.slot().kind() == POINTER_DATA) {
      data(M);
      continue;
    }
    Builder B(M.Call->getNextNode(), M.Call->getDebugLoc());
    switch (M.Info.Operation) {
    case Op::Source:
    case Op::Arrived:
      copied(M);
      break;
    case Op::Leaves:
      leaves(M);
      break;
    case Op::Operand:
      operand(M);
      break;
    case Op::Lent:
      lent(B, M);
      break;
    case Op::Fetched:
      fetched(B, M);
      break;
    case Op::Used:
      check(B, M.operand(), M.Info.Slots, Purpose::Call);
      break;
    case Op::Constant:
      lendUntyped(B, M.operand(), M.Info.Slots);
      [[fallthrough]];
    case Op::Trusted:
    case Op::Forwarded:
      trusted(B, M);
      break;
    case Op::Caught:
      caught(M);
      break;
    case Op::Receives:
      receive(M);
      break;
    case Op::Adopted:
      adopt(M);
      break;
    case Op::Atomic:
      atomic(M);
      break;
    case Op::Copies:
      copiesMembers(M);
      break;
    default:
      break;
    }
  }
}
