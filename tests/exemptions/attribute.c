// RUN: for level in -O0 -O2 '-O2 -flto'; do \
// RUN:   hauberk-cc $level -Werror %s -o %t || exit; \
// RUN:   diverted %t exempt && stopped %t other || exit; \
// RUN: done
// RUN: hauberk audit %t | grep -A1 exempt-attribute | grep -w exempt

// Other compilers take the header, and see no attribute.
// RUN: clang -Wall -Werror -I%root/runtime/include -fsyntax-only %s
// RUN: gcc -std=c89 -pedantic -Werror -fsyntax-only %root/runtime/include/hauberk.h -include stddef.h

// RUN: not hauberk-cc -DBAD -fsyntax-only %s 2>&1 | FileCheck %s
// CHECK-COUNT-3: error: no_hauberk applies to a function, {{.*}}write no_hauberk("returns")
#include "testing.h"

#include <hauberk.h>

HAUBERK_EXEMPT("returns") void exempt(void);
NOINLINE void exempt(void) { *return_slot() = (void *)marker; }
NOINLINE void other(void) { *return_slot() = (void *)marker; }

#ifdef BAD
HAUBERK_EXEMPT("return") void misspelt(void);
HAUBERK_EXEMPT("baseline") void not_exemptable(void);
HAUBERK_EXEMPT("returns") int not_a_function;
#endif

int main(int argc, char **argv) {
  (argv[argc - 1][0] == 'e' ? exempt : other)();
  return 1;
}
