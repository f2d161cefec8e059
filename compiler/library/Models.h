// The table of library functions, for passes over the IR.

#ifndef HAUBERK_LIBRARY_MODELS_H
#define HAUBERK_LIBRARY_MODELS_H

#include "library/Table.h"

#include "llvm/IR/IRBuilder.h"

namespace hauberk::library {

/// The variable in which the front end leaves a models file, with a line for
/// each symbol whose model only the source can tell.
inline constexpr llvm::StringLiteral BoundVariable[] = {
    "__hauberk_shipped_models", "__hauberk_user_models"};

class Models {
public:
  explicit Models(const llvm::Module &M);

  /// Null unless the call's operands fit it.
  const Model *of(const llvm::CallBase &Call) const;
  /// The same, but null if a function that the program defines may share only
  /// its name with one of libc's.
  const Model *find(const llvm::CallBase &Call) const;
  /// The user has said that its callee allocates or moves memory, but the call
  /// does not fit.
  bool missesUsersModel(const llvm::CallBase &Call) const;
  /// Whether the callers of `F` see to the blocks that it allocates.
  bool isAllocator(const llvm::Function &F) const;
  /// The symbols whose model is `Wanted`: libc's, and those whose address the
  /// module takes.
  std::vector<llvm::StringRef>
  symbols(llvm::function_ref<bool(const Model &)> Wanted) const;

private:
  const Model *named(llvm::StringRef Symbol) const;

  const llvm::Module &M;
  Table Attached;
};

/// Null unless libc.models has the symbol.
const Model *libcModel(llvm::StringRef Symbol);

/// Whether `Known`, the model of the call, is from libc.models.
bool isLibcs(const llvm::CallBase &Call, const Model &Known);

/// Without what clang adds to a symbol.
llvm::StringRef plainName(const llvm::Function &F);

Shape shapeOf(const llvm::FunctionType &Type);

/// The size for these arguments, without any factor `result`.
llvm::Value *emitAmount(llvm::IRBuilderBase &B,
                        llvm::ArrayRef<llvm::Value *> Arguments,
                        const Amount &Size);
llvm::Value *emitAmount(llvm::IRBuilderBase &B, llvm::CallBase &Call,
                        const Amount &Size);
/// Whether the call's result meets the condition.
llvm::Value *emitCondition(llvm::IRBuilderBase &B, llvm::CallBase &Call,
                           const Condition &When);

} // namespace hauberk::library

#endif
