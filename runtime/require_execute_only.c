// An archive member of its own, which -fhauberk-require-execute-only pulls in
// by naming the first symbol.

#include <stdbool.h>

const char __hauberk_require_execute_only = 0;

bool __hauberk_allows_readable_key(void) { return false; }
