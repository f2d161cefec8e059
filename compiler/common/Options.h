// What the driver asked for. Only the compile step has options: the link step
// reads Settings from the IR.

#ifndef HAUBERK_COMMON_OPTIONS_H
#define HAUBERK_COMMON_OPTIONS_H

#include "common/Protection.h"

#include "llvm/Support/CommandLine.h"

namespace hauberk::options {

extern llvm::cl::opt<std::string> ProtectionList;
extern llvm::cl::list<std::string> IgnoreLists;
extern llvm::cl::opt<bool> Lint;
extern llvm::cl::opt<bool> PlainLongjmp;
extern llvm::cl::opt<std::string> Recover;
extern llvm::cl::opt<bool> RequireExecuteOnly;
extern llvm::cl::opt<bool> Strict;
extern llvm::cl::opt<bool> Undumpable;
extern llvm::cl::opt<bool> Verify;

/// Whether ProtectionList names one of these.
bool asksFor(Protections Set);

/// The level that libc's headers settled on. The front end fills it in.
extern unsigned FortifyLevel;

} // namespace hauberk::options

#endif
