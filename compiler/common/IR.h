// What several protections ask of the IR, or add to it.

#ifndef HAUBERK_COMMON_IR_H
#define HAUBERK_COMMON_IR_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace hauberk {

/// A list of the function's instructions of one class, which may be changed.
template <typename T> llvm::SmallVector<T *> allOf(llvm::Function &F) {
  llvm::SmallVector<T *> Found;
  for (llvm::Instruction &I : instructions(F))
    if (auto *Each = llvm::dyn_cast<T>(&I))
      Found.push_back(Each);
  return Found;
}

/// Whether the stack pointer stays where the prologue leaves it.
bool hasFixedFrame(llvm::Function &F);

/// True only once for each name, also if the module is saved and compiled anew.
bool isFirstTime(llvm::Module &M, llvm::StringRef Name);

/// The first point that only `I` leads to. That may split an invoke's edge.
llvm::BasicBlock::iterator pointBehind(llvm::Instruction &I);

/// Emits `Body` under a condition. Gives its result, or else `Otherwise`,
/// unless that is null.
llvm::Value *emitIf(llvm::IRBuilderBase &B, llvm::Value *Condition,
                    llvm::Value *Otherwise,
                    llvm::function_ref<llvm::Value *()> Body,
                    llvm::MDNode *Weights = nullptr);

llvm::FunctionType *typeOfCall(llvm::Type *Result,
                               llvm::ArrayRef<llvm::Value *> Arguments);

/// Gives the uses of `Old` to a new call before it, or to an invoke with its
/// edges. The caller must erase `Old`.
llvm::CallBase *supersede(llvm::CallBase &Old, llvm::FunctionCallee Callee,
                          llvm::ArrayRef<llvm::Value *> Arguments);

/// These declare a hidden symbol of the runtime. Even unused, that pulls its
/// definition out of an archive. With no type, a function is `void()`.
llvm::GlobalVariable &runtimeVariable(llvm::Module &M, llvm::StringRef Name);
llvm::GlobalValue &runtimeFunction(llvm::Module &M, const llvm::Twine &Name,
                                   llvm::FunctionType *Type = nullptr);
/// With no result type, the call is void.
llvm::CallInst *callRuntime(llvm::IRBuilderBase &B, const llvm::Twine &Name,
                            llvm::ArrayRef<llvm::Value *> Arguments,
                            llvm::Type *Result = nullptr);

/// Passes a word through empty inline assembly, whose result can be neither
/// moved nor worked out again.
llvm::Value *opaqueCopy(llvm::IRBuilderBase &B, llvm::Value *Word);

/// An empty function for us to fill, which `baseline` covers like the others.
llvm::Function *createFunction(llvm::Module &M, llvm::FunctionType *Type,
                               llvm::GlobalValue::LinkageTypes Linkage,
                               const llvm::Twine &Name);

/// For a function that is added where the options are unknown, as in a link.
void protectLike(llvm::Function &F, const llvm::Function &Model);

/// Gives F the stack protector and the probes that Model has.
void copyBaseline(llvm::Function &F, const llvm::Function &Model);

/// Makes a link without the plugin or the runtime fail (LinkGuard.cpp).
void addLinkGuard(llvm::Module &M);

/// A C++ name without its parameters, or else the symbol.
std::string readableName(llvm::StringRef Symbol);

/// How many general registers a parameter takes, if any are left. A record in
/// two of them may be an array.
unsigned wordsOf(const llvm::Argument &Parameter);

} // namespace hauberk

#endif
