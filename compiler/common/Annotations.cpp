#include "common/Annotations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

std::optional<StringRef> hauberk::takeCarrier(Module &M, StringRef Name) {
  GlobalVariable *Carrier = M.getNamedGlobal(Name);
  if (!Carrier)
    return std::nullopt;
  const auto *Text = dyn_cast<ConstantDataArray>(Carrier->getInitializer());
  removeFromUsedLists(M, [&](Constant *Used) { return Used == Carrier; });
  Carrier->removeDeadConstantUsers();
  Carrier->eraseFromParent();
  return Text ? Text->getAsCString() : "";
}

void hauberk::takeAnnotations(
    Module &M, function_ref<bool(const Value *, StringRef)> Take) {
  GlobalVariable *Table = M.getNamedGlobal("llvm.global.annotations");
  if (!Table || !Table->hasInitializer())
    return;
  SmallVector<Constant *> Others;
  SmallVector<Constant *> Subjects;
  for (Value *Operand : Table->getInitializer()->operands()) {
    auto *Entry = cast<Constant>(Operand);
    StringRef Text;
    getConstantStringInfo(Entry->getOperand(1), Text);
    auto *Subject = cast<Constant>(Entry->getOperand(0)->stripPointerCasts());
    if (Take(Subject, Text))
      Subjects.push_back(Subject);
    else
      Others.push_back(Entry);
  }
  if (Others.empty()) {
    Table->eraseFromParent();
  } else {
    auto *Type = ArrayType::get(Others.front()->getType(), Others.size());
    Table->replaceInitializer(ConstantArray::get(Type, Others));
  }
  for (Constant *Subject : Subjects)
    Subject->removeDeadConstantUsers();
}

void hauberk::dropUnusedAnnotationTexts(Module &M) {
  for (GlobalVariable &Text : make_early_inc_range(M.globals())) {
    Text.removeDeadConstantUsers();
    if (Text.use_empty() && Text.hasPrivateLinkage() &&
        Text.getSection() == "llvm.metadata")
      Text.eraseFromParent();
  }
}
