// An overflow runs over the cookie into parameters on the stack, which the
// function uses before it returns. The ordinary canary is too late for that.
// RUN: CASES='structure pointer' each-level stops %t %s
// RUN: clang -O2 -fstack-protector-all %s -o %t && diverted %t structure && diverted %t pointer
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && stopped %t structure && stopped %t pointer
#include "overflow.h"

typedef void (*action)(void);
struct job {
  action run;
  long more[3];
};

static void *volatile *callers_return;

NOINLINE int victim_structure(struct job job) {
  char text[32];
  overflow_with(text, callers_return, (void *)ADDRESS_OF(marker));
  job.run();
  return OPAQUE(0);
}

NOINLINE int victim_pointer(long a, long b, long c, long d, long e, long f,
                            long g, long h, action ninth) {
  char text[32];
  overflow_with(text, callers_return, (void *)ADDRESS_OF(marker));
  if (OPAQUE(a + b + c + d + e + f + g + h))
    ninth();
  return OPAQUE(0);
}

int main(int argc, char **argv) {
  struct job job = {opaque_call, {0}};
  callers_return = return_slot();
  if (argv[argc - 1][0] == 's')
    _exit(victim_structure(job));
  _exit(victim_pointer(1, 2, 3, 4, 5, 6, 7, 8, opaque_call));
}
