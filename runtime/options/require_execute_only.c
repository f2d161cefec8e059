#include "options.h"

const char __hauberk_require_execute_only = 0;

const bool __hauberk_allows_readable_key = false;
