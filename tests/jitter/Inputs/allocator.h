// Makes sure that a test meant for jemalloc runs on it.
#ifndef ALLOCATOR_H
#define ALLOCATOR_H

#include "testing.h"

#include <dlfcn.h>

__attribute__((constructor)) static void check_allocator(void) {
  EXPECT(!getenv("JEMALLOC") == !dlsym(NULL, "mallocx"));
}

#endif
