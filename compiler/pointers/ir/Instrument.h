// Turns the front end's markers into primitives, before any optimisation.

#ifndef HAUBERK_POINTERS_IR_INSTRUMENT_H
#define HAUBERK_POINTERS_IR_INSTRUMENT_H

#include "pointers/ir/Primitives.h"

#include "llvm/IR/IntrinsicInst.h"

namespace hauberk::library {
class Models;
} // namespace hauberk::library

namespace hauberk::pointers {

struct Mark {
  llvm::CallInst *Call;
  Marker Info;

  llvm::Value *operand() const { return Call->getArgOperand(0); }
  const Slot &slot() const {
    assert(!Info.Slots.empty() && "this kind of marker has no slot");
    return Info.Slots.front();
  }
  /// Whether it marks a local that is one function pointer, and no record.
  bool isOfLonePointer() const {
    auto *Local = llvm::dyn_cast<llvm::AllocaInst>(operand());
    return Local && Local->getAllocatedType()->isPointerTy();
  }
};

std::optional<Marker> markerOf(const llvm::Value *V);

/// The instructions that use `V`, directly or through further markers.
llvm::SmallVector<llvm::Instruction *> usersOf(llvm::Value *V);
llvm::Value *withoutMarkers(llvm::Value *V);

// Each handles the markers that it knows, and leaves them in place.
/// Waiting.cpp. It comes first, while only clang's code uses the parameters.
void instrumentWaiting(llvm::Function &F, llvm::ArrayRef<Mark> Marks);
void instrumentValues(llvm::ArrayRef<Mark> Marks);  // Values.cpp
void instrumentObjects(llvm::ArrayRef<Mark> Marks); // Objects.cpp
void instrumentVtables(llvm::Function &F, llvm::ArrayRef<Mark> Marks);
void instrumentLibraryCalls(llvm::Function &F, llvm::ArrayRef<Mark> Marks,
                            const library::Models &Library);

// Objects.cpp
/// Gives each pointer field of the copy the tag that the original has, if any.
void copyTags(llvm::MemTransferInst &Copy, llvm::ArrayRef<Slot> Slots);
/// Signs whatever the object's typed slots hold.
void trust(Builder &B, llvm::Value *Object, llvm::ArrayRef<Slot> Slots);
/// Checks an object in place. One of the function's own that is small enough
/// for registers gets the witnesses as its contents, so that those go on.
void check(Builder &B, llvm::Value *Object, llvm::ArrayRef<Slot> Slots,
           Purpose How);

/// Whether clang made this global to hold a value, as that of a constexpr
/// variable. Its address has no meaning, so the program cannot aim a pointer at
/// it, and it needs no tags.
bool isSpilledConstant(const llvm::Value *Object);

/// Whether this constant is what a vtable pointer holds.
bool isVtable(const llvm::Value *V);
/// Whether this is one of the C++ ABI's tables. They are read-only, and reached
/// by checked pointers.
bool isAbiTable(const llvm::GlobalVariable &Global);

/// Has a dispatcher's calls of realloc and its like carry tags.
void instrumentDispatcher(llvm::Function &F, const library::Models &Library);

// Globals.cpp
void describeGlobals(llvm::Module &M);
void instrumentThreadLocal(const Mark &Access);
/// Notes that a function's address may be taken as this type.
/// `IfFolded`: a global says so too, unless optimisation moves its value into
/// code.
void addTarget(llvm::Value *Function, unsigned Label, llvm::StringRef Type,
               bool IfFolded = false);
/// Lets any slot hold the pointers in a constant that the compiler made.
void lendInitialiser(llvm::GlobalVariable &Global);

/// Where Globals.cpp leaves these for code generation.
inline constexpr llvm::StringLiteral WordsMetadata = "hauberk.words";

/// Visits each word of what looks like a pointer to a member function in a
/// variable's first value, with the label that lends it as any type.
void forEachMemberWord(
    llvm::GlobalVariable &Global,
    llvm::function_ref<void(uint64_t Offset, llvm::Constant *, unsigned Label)>
        Visit);
inline constexpr llvm::StringLiteral TargetsMetadata = "hauberk.targets";

/// Turns those into rows. It runs after optimisation, so that a row keeps
/// nothing alive that is unused.
bool emitTables(llvm::Module &M);

// Outline.cpp
struct Operation {
  /// Operations of one name do the same.
  llvm::StringRef Name;
  /// Does it to one word or stretch of storage in these objects.
  llvm::function_ref<void(Builder &, llvm::ArrayRef<llvm::Value *> Objects,
                          const Slot &)>
      Emit;
};

/// The objects have one layout, and the operation does not write to them.
void applyToSlots(Builder &B, const Operation &What,
                  llvm::ArrayRef<llvm::Value *> Objects,
                  llvm::ArrayRef<Slot> Slots);

/// Has `Body` emit the code for one index. `Count` is not 0.
void emitLoop(Builder &B, uint64_t Count,
              llvm::function_ref<void(Builder &, llvm::Value *Index)> Body);

} // namespace hauberk::pointers

#endif
