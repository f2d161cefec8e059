// What counts as a buffer, by the rules of Visual C++'s /GS.

#include "cookies/Locals.h"

#include "llvm/IR/DataLayout.h"

using namespace llvm;
using namespace hauberk;

/// An array or a structure is a buffer only if it exceeds these.
static constexpr uint64_t FewElements = 2, SmallArray = 4, SmallStructure = 8;

bool cookies::holdsPointer(const Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointer);
}

/// The innermost elements of an array or a vector, and how many there are.
static std::pair<const Type *, uint64_t> elementsOf(const Type *T) {
  uint64_t Count = 1;
  for (; isa<ArrayType, FixedVectorType>(T); T = T->getContainedType(0))
    Count *= T->isArrayTy() ? T->getArrayNumElements()
                            : cast<FixedVectorType>(T)->getNumElements();
  return {T, Count};
}

/// Its type shows only one member, and any other may be a buffer.
static bool isUnion(const StructType &T) {
  return T.hasName() && T.getName().starts_with("union.");
}

static bool holdsBuffer(Type *T, const DataLayout &DL) {
  if (!T->isSized())
    return false;
  uint64_t Size = DL.getTypeAllocSize(T).getKnownMinValue();
  if (auto [Element, Count] = elementsOf(T);
      Count > FewElements && Size > SmallArray && !Element->isPointerTy())
    return true;
  if (const auto *Structure = dyn_cast<StructType>(T);
      Structure && Size > SmallStructure &&
      (isUnion(*Structure) || !cookies::holdsPointer(T)))
    return true;
  return any_of(T->subtypes(),
                [&](Type *Part) { return holdsBuffer(Part, DL); });
}

bool cookies::isBuffer(const AllocaInst &Local) {
  return Local.isArrayAllocation() || !Local.isStaticAlloca() ||
         holdsBuffer(Local.getAllocatedType(), Local.getDataLayout());
}
