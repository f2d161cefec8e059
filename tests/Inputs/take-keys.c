// A library for LD_PRELOAD. It takes every protection key, so that any processor
// looks like one that has none.
#define _GNU_SOURCE 1
#include <sys/mman.h>

__attribute__((constructor)) static void take_keys(void) {
  while (pkey_alloc(0, 0) >= 0)
    ;
}
