// At every instruction of the stubs, an unwinder finds its way to `main`.
// RUN: %fresh
// RUN: clang -O2 -D_GNU_SOURCE %s %S/Inputs/shapes.S -o program
// RUN: run-signed program
// RUN: clang -O2 -D_GNU_SOURCE -static-pie %s %S/Inputs/shapes.S -o program
// RUN: run-signed program
// RUN: clang -O2 -D_GNU_SOURCE -static %s %S/Inputs/shapes.S -o program
// RUN: run-signed program
//
// RUN: gdb -q -nx -batch -ex 'catch syscall getppid' -ex 'run waiting' -ex bt \
// RUN:   -ex delete -ex finish -ex finish -ex continue signed/program | FileCheck %s
// CHECK: #1 {{.*}} in getppid ()
// CHECK: #2 {{.*}} in main ()
// CHECK: in getppid ()
// CHECK: in main ()
// CHECK: exited normally
#include "testing.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unwind.h>

enum { TRAP_FLAG = 1 << 8 };
int keeps_state(void), keeps_upper_half(void), moves_neighbours(void),
    has_no_room(int);
extern const char etext[];
static uintptr_t in_main;
static volatile int steps_in_stubs, lost;

static _Unwind_Reason_Code look(struct _Unwind_Context *frame, void *found) {
  *(int *)found |= _Unwind_GetIP(frame) == in_main;
  return _URC_NO_REASON;
}

static void step(int number, siginfo_t *info, void *context) {
  greg_t next = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if (next < (greg_t)etext)
    return;
  int found = 0;
  _Unwind_Backtrace(look, &found);
  lost += !found || number != info->si_signo;
  ++steps_in_stubs;
}

NOINLINE static void walk(void) {
  in_main = (uintptr_t)__builtin_return_address(0);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
  int is_well = keeps_state() && keeps_upper_half() && moves_neighbours() &&
                has_no_room(1);
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
  EXPECT(is_well);
}

int main(int count, char **arguments) {
  if (count > 1 && arguments[1])
    return getppid() <= 0;
  struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGTRAP, &action, NULL) == 0);
  walk();
  EXPECT(steps_in_stubs > 30 && !lost);
  return 0;
}
