#include "guarded_broadcast.h"

#include "../synccall.c"
