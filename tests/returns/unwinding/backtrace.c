// REQUIRES: glibc
// RUN: each-level runs %t %s -rdynamic
// RUN: %t | xargs | grep '^innermost aligned sometimes signs main '
#define _GNU_SOURCE 1
#include "chain.h"

#include <dlfcn.h>
#include <execinfo.h>

NOINLINE int innermost(void) {
  void *frames[32];
  int count = backtrace(frames, 32);
  for (int i = 0; i < count; ++i) {
    Dl_info info;
    puts(dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?");
  }
  return 0;
}
