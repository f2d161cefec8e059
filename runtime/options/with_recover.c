#include "options.h"

const char __hauberk_with_recover = 0;

const bool __hauberk_guards_recover = true;
