// The operations on tags, as the optimiser sees them: calls that depend on an
// address and a value, and touch no memory that the program can name. They stay
// in this form until code generation, across LTO too.

#ifndef HAUBERK_POINTERS_IR_PRIMITIVES_H
#define HAUBERK_POINTERS_IR_PRIMITIVES_H

#include "pointers/Marker.h"

#include "llvm/IR/IRBuilder.h"

namespace hauberk::pointers {

/// A value is always an i64, and so is a site or label.
enum class Primitive : uint8_t {
  Valid,     ///< i1 (value, slot, site)
  Label,     ///< i64 (value, slot): the label of its tag, or 0
  Sign,      ///< (value, slot, site): with site 0, erases
  Resign,    ///< (value, slot, label): with label 0, does nothing
  Accept,    ///< i1 (value, label, site): Valid, for a tag already found
  Lend,      ///< (value, label): with label 0, does nothing
  Move,      ///< (size, to, from)
  SignData,  ///< (value, slot, label)
  ValidData, ///< i1 (value, slot, label)
  BadUse,    ///< (value, texts): in recover mode
  BadEscape, ///< (value, texts, recover)
  Fail,      ///< (value, texts)
};

enum Operand : uint8_t { ValueOperand, SlotOperand, SiteOperand };

std::optional<Primitive> primitiveOf(const llvm::Value *V);
/// For a call that is known to be one.
Primitive kindOf(const llvm::CallInst &Call);

/// How an invalid pointer is about to be used.
enum class Purpose : uint8_t { Call, Escape };

class Builder : public llvm::IRBuilder<> {
public:
  explicit Builder(llvm::Instruction *Before) : IRBuilder(Before) {}
  static Builder after(llvm::Instruction *I);
  Builder(llvm::Instruction *Before, const llvm::DebugLoc &Location)
      : IRBuilder(Before) {
    SetCurrentDebugLocation(Location);
  }

  llvm::Module &module() const { return *GetInsertBlock()->getModule(); }
  llvm::CallInst *emit(Primitive P, llvm::ArrayRef<llvm::Value *> Operands);

  llvm::Value *word(llvm::Value *V);
  llvm::Value *at(llvm::Value *Object, uint64_t Offset);
  llvm::Value *loadWord(llvm::Value *Slot);

  llvm::Value *valid(llvm::Value *V, llvm::Value *Slot, uint64_t Site);
  /// Whether it is valid as the first of these, or as any other.
  llvm::Value *validAsAny(llvm::Value *V, llvm::Value *Address,
                          llvm::ArrayRef<Slot> Types);
  /// For both words of a member function pointer. A null one has no second.
  llvm::Value *validMember(llvm::Value *Pointer, llvm::Value *Adjustment,
                           llvm::Value *Slot, uint64_t Site);
  llvm::Value *accept(llvm::Value *V, unsigned Found, uint64_t Site);
  /// With no condition, always.
  void sign(llvm::Value *V, llvm::Value *Slot, uint64_t Site,
            llvm::Value *If = nullptr);
  void lend(llvm::Value *V, unsigned Label, llvm::Value *If = nullptr);
  /// Splits the block.
  void require(llvm::Value *Ok, llvm::Value *V, const Texts &Text, Purpose How);

private:
  llvm::Value *siteIf(llvm::Value *Condition, uint64_t Site);
};

/// The line of an ignore list that a report offers. Where the slot has no name,
/// the function stands for it.
std::string allowanceOf(const Texts &Text, const llvm::Function &F);

/// A private constant with these bytes and a final 0.
llvm::Constant *stringConstant(llvm::Module &M, llvm::StringRef Bytes);

} // namespace hauberk::pointers

#endif
