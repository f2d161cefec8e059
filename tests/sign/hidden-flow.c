// Code whose values or jumps take ways that are easy to miss.
// RUN: %fresh
// RUN: gcc -O2 %s -o program && ./program
// RUN: env SIGN=--allow=getuid run-signed program
// RUN: gcc -Os -fno-pic -no-pie %s -o program && ./program
// RUN: env SIGN=--allow=getuid run-signed program
//
// The number that a callee chooses is not found, so it must be listed.
// RUN: not --crash run-signed program 2>&1 | grep '^hauberk:.*getuid'
// RUN: grep 'run-time number; signed for getpid$' coverage
#include "testing.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

#define REPLACEABLE __attribute__((noinline, weak))

REPLACEABLE void choose(long *number) { *number = SYS_getuid; }

REPLACEABLE long call_chosen(void) {
  long number = SYS_getpid;
  choose(&number);
  __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11");
  return number;
}

// It passes its sixth argument on to `sixth`, in r9, after a vfork.
long forks(long, long, long, long, long, long);
long sixth(long, long, long, long, long, long);
// `sixth` starts where the call in `leaves` ends, as if a handler watched that.
void leaves(void);
// Only a table of distances names its second label.
long jumps(long index);
__asm__(".text; forks: .cfi_startproc; mov $58, %eax; syscall;"
        "test %eax, %eax; jz leaves; push %rax; call sixth; pop %rdx; ret;"
        ".cfi_endproc;"
        "leaves: .cfi_startproc; xor %edi, %edi; mov $60, %eax; syscall;"
        ".cfi_endproc;"
        "sixth: .cfi_startproc; mov %r9, %rax; ret; .cfi_endproc;"
        "jumps: .cfi_startproc; lea 3f(%rip), %rdx; movslq (%rdx,%rdi,4), %rdx;"
        "lea 1f(%rip), %rax; add %rax, %rdx; mov $110, %eax; jmp *%rdx;"
        "1: mov $39, %eax; 2: syscall; nopl (%rax); ret; .cfi_endproc;"
        ".section .rodata; 3: .long 0, 2b - 1b; .text");

// Closes one of two bad descriptors. A breakpoint lies on the way of the second.
long stops(long is_second);
// It has no unwind entry, and loads one jump table in two places.
long dispatches(long is_second);
__asm__(".text; stops: .cfi_startproc; test %edi, %edi; mov $-1, %edi; jz 1f;"
        "mov $-2, %edi; int3; 1: mov $3, %eax; syscall; ret; .cfi_endproc;"
        ".macro dispatch number; mov $\\number, %eax; lea 3f(%rip), %rdx;"
        "movslq (%rdx), %rcx; add %rdx, %rcx; jmp *%rcx; .endm;"
        "dispatches: test %edi, %edi; jnz 1f; dispatch 39; 1: dispatch 110;"
        "2: syscall; nopl (%rax); ret;"
        ".section .rodata; 3: .long 2b - 3b, 0; .text");

static void resume(int signal) { (void)signal; }

int main(void) {
  signal(SIGTRAP, resume);
  EXPECT(stops(0) == -EBADF && stops(1) == -EBADF);
  EXPECT(dispatches(0) == getpid() && dispatches(1) == getppid());
  void (*volatile first)(void) = leaves;
  long (*volatile second)(long, long, long, long, long, long) = sixth;
  EXPECT(first && second(1, 2, 3, 4, 5, 6) == 6);
  EXPECT(forks(1, 2, 3, 4, 5, 6) == 6);
  EXPECT(jumps(0) == getpid() && jumps(1) == getppid());
  EXPECT(call_chosen() == getuid());
  return 0;
}
