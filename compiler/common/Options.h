// What the driver asked for. Only the compile step has options: the link step
// reads Settings from the IR.

#ifndef HAUBERK_COMMON_OPTIONS_H
#define HAUBERK_COMMON_OPTIONS_H

#include "common/Protection.h"

#include "llvm/Support/CommandLine.h"

namespace hauberk::options {

inline llvm::cl::opt<std::string>
    ProtectionList("hauberk-protections",
                   llvm::cl::desc("The protections to apply"));
inline llvm::cl::list<std::string>
    IgnoreLists("hauberk-ignorelist", llvm::cl::desc("A file of exemptions"));
inline llvm::cl::opt<bool>
    Lint("hauberk-lint", llvm::cl::desc("Print findings, and make no code"));
inline llvm::cl::opt<bool>
    PlainLongjmp("hauberk-plain-longjmp",
                 llvm::cl::desc("Undo what FORTIFY does to longjmp"));
inline llvm::cl::opt<std::string>
    Recover("hauberk-recover",
            llvm::cl::desc("The protections that report and go on"));
inline llvm::cl::opt<bool> RequireExecuteOnly(
    "hauberk-require-execute-only",
    llvm::cl::desc("Refuse to start where the key is readable"));
inline llvm::cl::opt<bool>
    Strict("hauberk-strict",
           llvm::cl::desc("The strict rules for code pointers"));
inline llvm::cl::opt<bool> Undumpable("hauberk-undumpable",
                                      llvm::cl::desc("Close /proc/self/mem"));
inline llvm::cl::opt<bool>
    Verify("hauberk-verify",
           llvm::cl::desc("Run the machine verifier after our passes"));

/// Whether ProtectionList names one of these.
inline bool asksFor(Protections Set) {
  return parseProtections(ProtectionList).value_or(0) & Set;
}

/// The level that libc's headers settled on. The front end fills it in.
inline unsigned FortifyLevel = 0;

} // namespace hauberk::options

#endif
