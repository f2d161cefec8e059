// REQUIRES: glibc
// RUN: each-level runs %t %s -lunwind -rdynamic
// RUN: %t | xargs | grep '^innermost aligned sometimes signs main '
#define _GNU_SOURCE 1
#include "chain.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>

NOINLINE int innermost(void) {
  unw_context_t context;
  unw_cursor_t cursor;
  unw_getcontext(&context);
  EXPECT(unw_init_local(&cursor, &context) == 0);
  do {
    unw_word_t address;
    Dl_info info;
    EXPECT(unw_get_reg(&cursor, UNW_REG_IP, &address) == 0);
    puts(dladdr((void *)address, &info) && info.dli_sname ? info.dli_sname
                                                          : "?");
  } while (unw_step(&cursor) > 0);
  return 0;
}
