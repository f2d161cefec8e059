#include "cookies/Buffers.h"

#include "llvm/IR/DataLayout.h"

using namespace llvm;
using namespace hauberk;

/// An array or a structure is a buffer only if it exceeds these.
static constexpr uint64_t FewElements = 2, SmallArray = 4, SmallStructure = 8;

bool cookies::holdsPointer(const Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointer);
}

static uint64_t elementsOf(const Type *T) {
  if (const auto *Vector = dyn_cast<FixedVectorType>(T))
    return Vector->getNumElements();
  return T->isArrayTy() ? T->getArrayNumElements() : 0;
}

/// Its type shows only one member, and any other may be a buffer.
static bool isUnion(const StructType &T) {
  return T.hasName() && T.getName().starts_with("union.");
}

static bool holdsBuffer(Type *T, const DataLayout &DL) {
  if (!T->isSized())
    return false;
  uint64_t Size = DL.getTypeAllocSize(T).getKnownMinValue();
  if (elementsOf(T) > FewElements && Size > SmallArray &&
      !T->getContainedType(0)->isPointerTy())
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
