#include "typed_spawn.h"

#include "../posix_spawn.c"
