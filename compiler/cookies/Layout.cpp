// Frame lowering orders a frame for the ordinary stack protector, and does the
// same for a cookie once each local has a kind. The kinds are the protector's
// own, so that nothing lies in an overflow's way that it would have kept out.
// From high addresses to low:
//
//     the cookie
//     what holds an array of 8 bytes or more
//     what holds a smaller array
//     other locals that may overflow
//     what stays in bounds, and spill slots
//
// Within a kind, the first local is the highest. Those are the buffers with no
// pointer in them.

#include "common/IR.h"
#include "common/Record.h"
#include "common/Step.h"
#include "cookies/Locals.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/StackProtector.h"
#include "llvm/IR/Constants.h"

using namespace llvm;
using namespace hauberk;

using Kind = MachineFrameInfo::SSPLayoutKind;

/// Holds the local's kind.
static constexpr StringLiteral ExposedMetadata = "hauberk.exposed";
static constexpr StringLiteral CookieMetadata = "hauberk.cookie";

void cookies::planLayout(Function &F, const LocalSet &Exposed) {
  DenseMap<const AllocaInst *, Kind> Kinds;
  F.addFnAttr(Attribute::StackProtectStrong);
  SSPLayoutAnalysis::requiresStackProtector(&F, &Kinds);

  LLVMContext &Context = F.getContext();
  SmallVector<AllocaInst *> Locals = allOf<AllocaInst>(F);
  for (AllocaInst *Local : reverse(Locals)) {
    if (!Exposed.contains(Local))
      continue;
    Constant *Number = ConstantInt::get(
        Type::getInt8Ty(Context),
        Kinds.lookup_or(Local, MachineFrameInfo::SSPLK_AddrOf));
    Local->setMetadata(ExposedMetadata,
                       MDNode::get(Context, ConstantAsMetadata::get(Number)));
    if (Local != &F.getEntryBlock().front() && Local->isStaticAlloca() &&
        isBuffer(*Local) && !holdsPointer(Local->getAllocatedType()))
      Local->moveBefore(F.getEntryBlock().begin());
  }
}

/// llvm.stackprotector would do that too, but on some processors it stores the
/// secret, whatever it is given.
void cookies::placeAboveLocals(AllocaInst &Slot) {
  Slot.setMetadata(CookieMetadata, MDNode::get(Slot.getContext(), {}));
}

bool cookies::isExposed(const AllocaInst *Local) {
  return Local->hasMetadata(ExposedMetadata);
}

static Kind kindOf(const AllocaInst &Local) {
  const MDNode *Mark = Local.getMetadata(ExposedMetadata);
  if (!Mark)
    return MachineFrameInfo::SSPLK_None;
  return static_cast<Kind>(
      mdconst::extract<ConstantInt>(Mark->getOperand(0))->getZExtValue());
}

static bool orderFrame(MachineFunction &MF, const Settings &) {
  if (!MF.getFunction().hasFnAttribute(HasCookie))
    return false;
  MachineFrameInfo &Frame = MF.getFrameInfo();
  for (int Object : seq(Frame.getObjectIndexEnd())) {
    const AllocaInst *Local = Frame.getObjectAllocation(Object);
    if (!Local || Frame.isDeadObjectIndex(Object))
      continue;
    Frame.setObjectSSPLayout(Object, kindOf(*Local));
    if (Local->hasMetadata(CookieMetadata) && !Local->use_empty())
      Frame.setStackProtectorIndex(Object);
  }
  return true;
}

static const MachineStep<orderFrame> LayoutStep("hauberk-cookies-layout");
