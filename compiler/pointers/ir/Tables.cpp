// The rows from which the runtime signs a module's globals (docs/formats.md).

#include "pointers/ir/Instrument.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace hauberk::pointers;

/// By the function or variable that the linker keeps or drops them with.
using Rows = MapVector<GlobalObject *, SetVector<Constant *>>;

static Constant *row(Constant *A, Constant *B, Constant *C) {
  return ConstantArray::get(ArrayType::get(A->getType(), 3), {A, B, C});
}

static void addGlobal(GlobalVariable &Global, const MDNode &Words, Rows &Out) {
  Constant *Data = cast<ConstantAsMetadata>(Words.getOperand(0))->getValue();
  auto *Table = new GlobalVariable(
      *Global.getParent(), Data->getType(), /*isConstant=*/true,
      GlobalValue::PrivateLinkage, Data, "hauberk.words");
  Table->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Table->setAlignment(Align(sizeof(uint32_t)));
  Constant *Definition = &Global;
  if (!Global.isDSOLocal())
    Definition = GlobalAlias::create(GlobalValue::PrivateLinkage, "hauberk.own",
                                     &Global);
  Out[&Global].insert(row(&Global, Definition, Table));
}

/// The functions and variables that hold the address of `V`.
static void findHolders(Value &V, SmallSetVector<GlobalObject *, 4> &Holders) {
  for (Use &U : V.uses()) {
    User *Holder = U.getUser();
    auto *Call = dyn_cast<CallBase>(Holder);
    if (auto *I = dyn_cast<Instruction>(Holder)) {
      if (!Call || !Call->isCallee(&U))
        Holders.insert(I->getFunction());
    } else if (auto *Global = dyn_cast<GlobalVariable>(Holder)) {
      if (!Global->getName().starts_with("llvm.") && !isAbiTable(*Global))
        Holders.insert(Global);
    } else if (!isa<GlobalValue>(Holder)) {
      findHolders(*Holder, Holders);
    }
  }
}

static void addTargets(Module &M, NamedMDNode &Targets, Rows &Out) {
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  for (MDNode *Entry : SetVector<MDNode *>(from_range, Targets.operands())) {
    auto *Target =
        mdconst::dyn_extract_or_null<GlobalValue>(Entry->getOperand(0));
    if (!Target)
      continue;
    SmallSetVector<GlobalObject *, 4> Holders;
    findHolders(*Target, Holders);
    StringRef Type = cast<MDString>(Entry->getOperand(2))->getString();
    bool IfFolded =
        mdconst::extract<ConstantInt>(Entry->getOperand(3))->isOne();
    for (GlobalObject *Holder : Holders)
      if (!Holder->isDeclarationForLinker() &&
          !(IfFolded && Holder->hasMetadata(WordsMetadata)))
        Out[Holder].insert(
            row(Target,
                ConstantExpr::getIntToPtr(
                    mdconst::extract<Constant>(Entry->getOperand(1)), Pointer),
                Type.empty() ? ConstantPointerNull::get(Pointer)
                             : stringConstant(M, Type)));
  }
}

bool hauberk::pointers::emitTables(Module &M) {
  Rows All;
  if (NamedMDNode *Targets = M.getNamedMetadata(TargetsMetadata))
    addTargets(M, *Targets, All);
  for (GlobalVariable &Global : M.globals())
    if (MDNode *Words = Global.getMetadata(WordsMetadata);
        Words && !Global.isDeclarationForLinker())
      addGlobal(Global, *Words, All);

  for (auto &[Owner, Own] : All) {
    Constant *Data = ConstantArray::get(
        ArrayType::get(Own.front()->getType(), Own.size()), Own.getArrayRef());
    auto *Part =
        new GlobalVariable(M, Data->getType(), /*isConstant=*/false,
                           GlobalValue::PrivateLinkage, Data, "hauberk.rows");
    Part->setSection(POINTERS_SECTION);
    Part->setAlignment(Align(WordSize));
    Part->setComdat(Owner->getComdat());
    Part->setMetadata(LLVMContext::MD_associated,
                      MDNode::get(M.getContext(), ValueAsMetadata::get(Owner)));
  }
  return !All.empty();
}
