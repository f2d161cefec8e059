#include "common/Options.h"

using namespace llvm;

namespace hauberk::options {

cl::opt<std::string> ProtectionList("hauberk-protections",
                                    cl::desc("The protections to apply"));
cl::list<std::string> IgnoreLists("hauberk-ignorelist",
                                  cl::desc("A file of exemptions"));
cl::opt<bool> Lint("hauberk-lint",
                   cl::desc("Print findings, and make no code"));
cl::opt<bool> PlainLongjmp("hauberk-plain-longjmp",
                           cl::desc("Undo what FORTIFY does to longjmp"));
cl::opt<std::string> Recover("hauberk-recover",
                             cl::desc("The protections that report and go on"));
cl::opt<bool>
    RequireExecuteOnly("hauberk-require-execute-only",
                       cl::desc("Refuse to start where the key is readable"));
cl::opt<bool> Strict("hauberk-strict",
                     cl::desc("The strict rules for code pointers"));
cl::opt<bool> Undumpable("hauberk-undumpable",
                         cl::desc("Close /proc/self/mem"));
cl::opt<bool> Verify("hauberk-verify",
                     cl::desc("Run the machine verifier after our passes"));

bool asksFor(Protections Set) {
  return parseProtections(ProtectionList).value_or(0) & Set;
}

unsigned FortifyLevel = 0;

} // namespace hauberk::options
