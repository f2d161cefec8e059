// What runs by default, and a strict build stops.
// RUN: hauberk-cc -O2 %s -o %t.loose && hauberk-cc -O0 -fhauberk-strict %s -o %t
// RUN: for case in assigned initial punned data untyped; do \
// RUN:   %t.loose $case && stopped %t $case || exit; \
// RUN: done
// RUN: hauberk-cc -O2 -fhauberk-strict %s -o %t && %t
// RUN: for case in assigned initial punned; do stopped %t $case | FileCheck %s || exit; done
// CHECK: hauberk: corrupt function pointer {{.*}}in main at {{.*}}; needs type int (void *), has type int (struct small *)
#include "handlers.h"

#include <hauberk.h>
#include <string.h>

NOINLINE static int typed(struct small *object) { return object == NULL; }

int (*exact)(struct small *) = typed;
int (*loose)(void *), (*initial)(void *) = (int (*)(void *))typed;
struct small first = {1, one}, second;

int main(int argc, char **argv) {
  void *untyped = OPAQUE((void *)&first), *target = OPAQUE((void *)&second);
  switch (argc > 1 ? argv[1][0] : 0) {
  case 'a':
    loose = (int (*)(void *))typed;
    opaque_call();
    return loose(argv);
  case 'i':
    return initial(argv);
  case 'p':
    return (*(int (**)(void *))OPAQUE(&exact))(argv);
  case 'd':
    *(void **)OPAQUE((void *)&second.run) = (void *)two;
    return through(&second.run) != 2;
  case 'u':
    memcpy(target, untyped, sizeof first);
    return through(&second.run) != 1;
  default:
    hauberk_memcpy(target, untyped, sizeof first);
    EXPECT(through(&second.run) == 1);
    first.run = (handler)OPAQUE((void (*)(void))two);
    memcpy(&second, &first, sizeof first);
    return through(&second.run) != 2;
  }
}
