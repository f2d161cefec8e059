// Signs vtable pointers where they are set, and checks them where they are
// used.

#include "pointers/ir/Instrument.h"

#include "common/IR.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;
using namespace hauberk;
using namespace hauberk::pointers;

bool hauberk::pointers::isAbiTable(const GlobalVariable &Global) {
  // _ZTA is a template's argument, which holds the program's own pointers.
  return Global.getName().starts_with("_ZT") &&
         !Global.getName().starts_with("_ZTA");
}

bool hauberk::pointers::isVtable(const Value *V) {
  if (!isa<Constant>(V))
    return false;
  StringRef Name = V->stripInBoundsConstantOffsets()->getName();
  return isa<GEPOperator>(V) &&
         (Name.starts_with("_ZTV") || Name.starts_with("_ZTC"));
}

/// Whether the address derives from a parameter, which clang has put in a
/// local.
static bool isBasedOn(const Value *Address, const Argument *Parameter) {
  const auto *Load = dyn_cast<LoadInst>(getUnderlyingObject(Address, 0));
  return Load && any_of(Parameter->users(), [&](const User *U) {
           const auto *Store = dyn_cast<StoreInst>(U);
           return Store &&
                  Store->getPointerOperand() == Load->getPointerOperand();
         });
}

/// The VTT is an argument that leads to the vtables of a class's parts. Clang
/// keeps it in a local, and passes parts of it on to the bases.
static void keepVTT(Function &F) {
  Argument *VTT = F.getArg(1);
  for (LoadInst *Load : allOf<LoadInst>(F)) {
    if (!isa<AllocaInst>(Load->getPointerOperand()) || !isBasedOn(Load, VTT))
      continue;
    Builder B = Builder::after(Load);
    Value *Table = B.as(VTT->getType(), B.emit(Primitive::Table, B.word(VTT)));
    SmallVector<Value *> Parts{Load};
    copy_if(Load->users(), std::back_inserter(Parts), IsaPred<GEPOperator>);
    for (Value *Part : Parts)
      for (Use &U : make_early_inc_range(Part->uses()))
        if (auto *Call = dyn_cast<CallBase>(U.getUser())) {
          Builder Passing(Call);
          Value *Word = Passing.word(Part);
          U.set(Passing.as(VTT->getType(), Passing.leaving(Word)));
        }
    Load->replaceAllUsesWith(Table);
  }
}

/// Whether the stores set `Count` vtable pointers, each time in the same way.
/// Clang also sets them all before each base whose initialiser uses `this`.
static bool setsAll(ArrayRef<StoreInst *> Stores, size_t Count) {
  if (!Count || Stores.size() % Count)
    return false;
  return all_of(enumerate(Stores), [&](const auto &Store) {
    const Value *Again = Store.value()->getValueOperand();
    const Value *First = Stores[Store.index() % Count]->getValueOperand();
    return Again == First || (isa<LoadInst>(Again) && isa<LoadInst>(First));
  });
}

static void signStores(Function &F, const Mark *Builds) {
  // `Own` has constants alone, and `WithVTT` the loads from the VTT among them.
  SmallVector<StoreInst *> Own, WithVTT, Others;
  // An empty destructor has no marker.
  bool MayHaveVTT = F.arg_size() > 1 && (Builds || F.getName().contains("D2E"));
  for (StoreInst *Store : allOf<StoreInst>(F)) {
    if (!Store->getValueOperand()->getType()->isPointerTy())
      continue;
    auto IsOwn = [&] {
      return !F.arg_empty() &&
             isBasedOn(Store->getPointerOperand(), F.getArg(0));
    };
    const auto *Load = dyn_cast<LoadInst>(Store->getValueOperand());
    if (isVtable(Store->getValueOperand())) {
      (IsOwn() ? Own : Others).push_back(Store);
      if (IsOwn())
        WithVTT.push_back(Store);
    } else if (MayHaveVTT && Load &&
               isBasedOn(Load->getPointerOperand(), F.getArg(1)) && IsOwn()) {
      WithVTT.push_back(Store);
    }
  }
  // Without virtual bases, or for a complete object, there is no VTT. Where
  // there is one, a base with no virtual base of its own still gets a constant.
  size_t Count = Builds ? Builds->Info.Slots.size() : 0;
  bool IsDestructor = F.getName().ends_with("D2Ev") && !F.hasStructRetAttr();
  if (WithVTT.size() > Own.size() &&
      (Own.empty() || IsDestructor || setsAll(WithVTT, Count))) {
    Own = WithVTT;
    keepVTT(F);
  }
  bool Known = setsAll(Own, Count);
  for (auto [Index, Store] : enumerate(concat<StoreInst *>(Own, Others)))
    Builder(Store).sign(Store->getValueOperand(), Store->getPointerOperand(),
                        Known && Index < Own.size()
                            ? Builds->Info.Slots[Index % Count].label()
                            : ANY_VTABLE,
                        Store->getValueOperand());
}

static void checkUses(const Mark &M) {
  SmallVector<Instruction *> Users = usersOf(M.Call);
  // A member pointer first adjusts the address.
  if (M.slot().label() == ANY_VTABLE)
    for (Instruction *I : usersOf(M.Call))
      if (isa<GetElementPtrInst>(I))
        append_range(Users, usersOf(I));
  for (Instruction *I : Users) {
    auto *Call = dyn_cast<CallBase>(I);
    if (auto *Load = dyn_cast<LoadInst>(I)) {
      requireValid(*Load, M.slot().Site, M.slot().Text);
    } else if (Call &&
               Call->getCalledOperand()->getName() == "__dynamic_cast") {
      Builder B(Call);
      requireValid(*B.CreateLoad(B.getPtrTy(), M.Call), M.slot().Site,
                   M.slot().Text);
    }
  }
}

void hauberk::pointers::instrumentVtables(Function &F, ArrayRef<Mark> Marks) {
  const Mark *Builds = find_if(
      Marks, [](const Mark &M) { return M.Info.Operation == Op::Builds; });
  signStores(F, Builds == Marks.end() ? nullptr : Builds);
  for (const Mark &M : Marks)
    if (M.Info.Operation == Op::Object)
      checkUses(M);
}
