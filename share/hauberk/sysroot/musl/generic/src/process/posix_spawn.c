#include "typed_spawn.h"

#include <limits.h>

// This sizes only the child's stack, which lies in the parent's frame. The
// child reads the handlers of signals, and the runtime may need several KiB to
// judge such a pointer.
enum { LONGEST_PATH = PATH_MAX, ROOM_FOR_RUNTIME = 12 << 10 };
#undef PATH_MAX
#define PATH_MAX (LONGEST_PATH + ROOM_FOR_RUNTIME)

#include "../posix_spawn.c"
