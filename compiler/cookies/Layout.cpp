// Frame lowering orders a frame for the ordinary stack protector, and does the
// same for a cookie once each local has a kind. From high addresses to low:
//
//     the cookie
//     buffers with no pointer in them                "large arrays"
//     other arrays and structures that may overflow  "small arrays"
//     scalars that may                               "address taken"
//     what stays in bounds, and spill slots

#include "cookies/Layout.h"

#include "common/Canary.h"
#include "cookies/Buffers.h"
#include "cookies/Passes.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"

using namespace llvm;
using namespace hauberk;

static constexpr StringLiteral ExposedMetadata = "hauberk.exposed";

void cookies::markExposed(AllocaInst &Local) {
  Local.setMetadata(ExposedMetadata, MDNode::get(Local.getContext(), {}));
}

bool cookies::isExposed(const AllocaInst *Local) {
  return Local->hasMetadata(ExposedMetadata);
}

static MachineFrameInfo::SSPLayoutKind kindOf(const AllocaInst &Local) {
  if (!cookies::isExposed(&Local))
    return MachineFrameInfo::SSPLK_None;
  Type *T = Local.getAllocatedType();
  if (cookies::isBuffer(Local) && !cookies::holdsPointer(T))
    return MachineFrameInfo::SSPLK_LargeArray;
  return T->isAggregateType() || Local.isArrayAllocation()
             ? MachineFrameInfo::SSPLK_SmallArray
             : MachineFrameInfo::SSPLK_AddrOf;
}

namespace {

struct LayoutPass : MachineFunctionPass {
  static inline char ID;
  LayoutPass() : MachineFunctionPass(ID) {}

  StringRef getPassName() const override { return "Hauberk cookies: layout"; }
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!MF.getFunction().hasFnAttribute(HasCookie))
      return false;
    MachineFrameInfo &Frame = MF.getFrameInfo();
    for (int Object : seq(Frame.getObjectIndexEnd()))
      if (const AllocaInst *Local = Frame.getObjectAllocation(Object);
          Local && !Frame.isDeadObjectIndex(Object))
        Frame.setObjectSSPLayout(Object, kindOf(*Local));
    return true;
  }
};

} // namespace

Pass *cookies::createLayout() { return new LayoutPass(); }
