// A range that a signal handler tests against moves into the stub, however its
// ends are named: by `lea`, by immediates, or by slots, as in glibc 2.41.
// RUN: %fresh
// RUN: clang -O2 -D_GNU_SOURCE %s -o program && run-signed program
//
// The control: with the old ends, the handler misses the call.
// RUN: signed/program && undo-references.py signed/program
// RUN: ! signed/program 2> complaint && grep was_inside complaint
//
// RUN: clang -O2 -D_GNU_SOURCE -fno-pic -no-pie %s -o program
// RUN: run-signed program
// RUN: clang -O2 -D_GNU_SOURCE -DSLOTS %s -o program && run-signed program
// RUN: clang -O2 -D_GNU_SOURCE -DSLOTS -Wl,-z,pack-relative-relocs %s -o program
// RUN: run-signed program
#include "testing.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>

long call(long first, void *second, long third, long number);
__attribute__((visibility("hidden"))) extern const char begin[], end[];
__asm__(".text; call: begin: .cfi_startproc; mov %rcx, %rax;"
        "test %rdi, %rdi; js 1f; nop; 1: syscall; end: ret; .cfi_endproc");

#ifdef SLOTS
static const char *volatile first = begin, *volatile last = end;
#else
#define first begin
#define last end
#endif

static int ends[2];
static volatile int was_inside;

static void look(int number, siginfo_t *info, void *context) {
  greg_t next = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  // Only the waiting call is about to be made again, which sets rcx.
  if (next + 2 != ((ucontext_t *)context)->uc_mcontext.gregs[REG_RCX])
    return;
  was_inside = next >= (greg_t)first && next < (greg_t)last;
  EXPECT(number == info->si_signo && write(ends[1], "", 1) == 1);
}

int main(void) {
  struct sigaction action = {.sa_sigaction = look,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  struct itimerval often = {{0, 20000}, {0, 20000}};
  char byte;
  EXPECT(call(0, NULL, 0, SYS_getpid) == getpid());
  EXPECT(!pipe(ends) && !sigaction(SIGALRM, &action, NULL));
  EXPECT(!setitimer(ITIMER_REAL, &often, NULL));
  EXPECT(call(ends[0], &byte, 1, SYS_read) == 1 && was_inside);
  return 0;
}
