// libstdc++'s assertions report through the library. A link without it gets
// this instead, since C++ that uses only the headers needs nothing else of it.

#include "abi/glibc/names.h"

__attribute__((section(".text.hauberk.jumps"))) _Noreturn void
fail_assertion(const char *file, int line, const char *function,
               const char *condition) __asm__("__wrap_" GNU_CXX_ASSERTION);

// <assert.h> declares it only without NDEBUG.
__attribute__((visibility("default"))) _Noreturn void
__assert_fail(const char *, const char *, unsigned, const char *);

void fail_assertion(const char *file, int line, const char *function,
                    const char *condition) {
  __assert_fail(condition, file, line, function);
}
