#include "jitter/needed.h"

// In a static link, these references bring in what the heap's jitter calls.
#define REFER_TO(name) ".globl " #name "\n"
__asm__(EACH_NEEDED(REFER_TO));

const char __hauberk_with_heap;
