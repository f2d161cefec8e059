// The entry of a static PIE.
#include "entry.h"

#include "../rcrt1.c"
