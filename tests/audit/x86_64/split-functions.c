// A function in several parts keeps its tables, and is not blamed for the parts
// of another.
//
// RUN: printf 'v1\nf split\nc 0\n' > %t.list
// RUN: for sections in all "list=%t.list -DDECOY"; do \
// RUN:   hauberk-cc -O2 -fbasic-block-sections=$sections %s -o %t && %t && \
// RUN:   hauberk audit --require returns,pointers %t || exit; \
// RUN: done
// RUN: hauberk-cc -O2 -fbasic-block-sections=all -fno-hauberk=returns %s -o %t
// RUN: hauberk audit --require pointers,zero %t
//
// The call in the cold part is still examined, as that of its own function.
// RUN: hauberk-cc -O2 -fbasic-block-sections=list=%t.list -DDECOY -DUNCHECKED %s -o %t
// RUN: hauberk audit --checks pointers %t | FileCheck %s
// CHECK: unchecked-pointer: 1
// CHECK-NEXT: split{{.*}}: unchecked-pointer

#include <stdio.h>

int (*callback)(const char *) = puts;

__attribute__((noinline)) int split(int which) {
  if (which > 1) {
#ifdef UNCHECKED
    __asm__ volatile("call *(%rbx)");
#endif
    callback("cold");
  }
  return puts("hot") < 0;
}

// It names data that looks like a table with a case in the other's cold part.
__attribute__((noinline)) int switches(int which) {
#ifdef DECOY
  __asm__ volatile(".pushsection .data.rel.ro;"
                   ".balign 8; 1: .quad split.cold, 0; .popsection;"
                   "lea 1b(%%rip), %%rax" ::
                       : "rax");
#endif
  // NOLINTNEXTLINE(bugprone-switch-missing-default-case): it only needs a table
  switch (which) {
  case 0:
    putchar('a');
    break;
  case 1:
    puts("b");
    break;
  case 2:
    printf("%d", which);
    break;
  case 3:
    fflush(0);
    break;
  case 4:
    callback("c");
    break;
  }
  return puts("done") < 0;
}

int main(int count, char **words) {
  (void)words;
  return split(count) + switches(count);
}
