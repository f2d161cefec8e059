// What cannot be protected is an error, with a way out.
// RUN: not hauberk-cc -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: hauberk-cc -DEXEMPT -c %s -o %t.o
// CHECK: error: hauberk cannot protect the return address: {{.*}}without {{SSE2|.*vector registers.*|NEON}}; {{.*}}HAUBERK_EXEMPT("returns")
// CHECK: error: hauberk cannot protect the return address: {{.*}}frame of 2 GiB or more

#include <hauberk.h>

#ifdef EXEMPT
HAUBERK_EXEMPT("returns")
#endif
#ifdef __x86_64__
__attribute__((target("general-regs-only")))
#else
__attribute__((target("+nofp")))
#endif
void without_vectors(int *p) {
  *p = 1;
}

#ifdef EXEMPT
HAUBERK_EXEMPT("returns")
#endif
void with_huge_frame(void (*use)(char *)) {
  char buffer[1UL << 31];
  use(buffer);
}
