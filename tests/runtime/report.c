// One line, then SIGABRT, whatever the program did to that signal; no exit
// handler runs.
// RUN: hauberk-cc -O2 -g %s -o %t
// RUN: for how in handler ignored masked; do stopped %t $how | grep -v ^qemu: | FileCheck %s || exit; done
// CHECK-NOT: {{.}}
// CHECK: {{^}}hauberk: corrupt return address {{(or frame pointer )?}}in victim at {{.*}}report.c.tmp+0x{{[0-9a-f]+$}}
// CHECK-NOT: {{.}}

// The address leads to the function in the source, also from a stripped copy.
// RUN: llvm-strip %t -o %t.stripped
// RUN: llvm-symbolizer -e %t $(stopped %t.stripped none | sed -n 's/.*+//p') | grep -x victim

// A name cannot break the line or reach the terminal.
// RUN: odd=$(printf '%t.\033[2J\tx') && cp %t "$odd" && stopped "$odd" none | grep -F '.?[2J?x+0x'

// With no standard error it still ends.
// RUN: not --crash sh -c 'exec %t none 2>&-'
// RUN: clang -O2 %s -o %t.plain && diverted %t.plain handler
#include "testing.h"

#include <signal.h>

static void handler(int number) { _exit(number); }
static void at_exit(void) { puts("exit handler"); }

NOINLINE void victim(void) { *return_slot() = (void *)marker; }

int main(int argc, char **argv) {
  char how = argv[argc - 1][0];
  sigset_t all;
  sigfillset(&all);
  EXPECT(atexit(at_exit) == 0);
  if (how == 'h')
    signal(SIGABRT, handler);
  if (how == 'i')
    signal(SIGABRT, SIG_IGN);
  if (how == 'm')
    sigprocmask(SIG_BLOCK, &all, NULL);
  victim();
  return 1;
}
