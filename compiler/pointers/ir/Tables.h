// The rows from which the runtime signs a module's globals (docs/formats.md).

#ifndef HAUBERK_POINTERS_IR_TABLES_H
#define HAUBERK_POINTERS_IR_TABLES_H

namespace llvm {
class Module;
} // namespace llvm

namespace hauberk::pointers {

/// Runs after optimisation, so that a row keeps nothing alive that is unused.
bool emitTables(llvm::Module &M);

} // namespace hauberk::pointers

#endif
