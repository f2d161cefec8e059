#include "guarded_broadcast.h"

#include "../membarrier.c"
