// What one file knows of the types that are open in every process. A loop that
// moves those needs no remedy.

#ifndef HAUBERK_LINT_OPENING_H
#define HAUBERK_LINT_OPENING_H

#include "pointers/graph/Survey.h"

#include "llvm/Support/JSON.h"

namespace hauberk::lint {

/// Ends the survey. Gives the nodes that are open, and the pairs of which the
/// second is open if the first is.
llvm::json::Value describeOpening(pointers::Survey &Survey);

} // namespace hauberk::lint

#endif
