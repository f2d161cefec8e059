#include "options.h"

const char __hauberk_undumpable = 0;

const bool __hauberk_is_dumpable = false;
