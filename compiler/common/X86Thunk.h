// The x86-64 code that is written outside any function.

#ifndef HAUBERK_COMMON_X86THUNK_H
#define HAUBERK_COMMON_X86THUNK_H

namespace llvm {
class AsmPrinter;
class MCSymbol;
} // namespace llvm

namespace hauberk::x86 {

/// Jumps to `Routine` with the address of `Shape`, and with that of `Real`,
/// which may be null (docs/formats.md).
void writePersonalityThunk(llvm::AsmPrinter &Printer,
                           const llvm::MCSymbol &Shape,
                           const llvm::MCSymbol *Real,
                           const llvm::MCSymbol &Routine);

} // namespace hauberk::x86

#endif
