// The entry of the loader.
#include "entry.h"

#include "../dlstart.c"
