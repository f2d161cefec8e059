// Sites of the test's own, and harmless ways to misuse them.
#ifndef SITES_H
#define SITES_H

#define _GNU_SOURCE 1
#include "testing.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { PAGE = 4096, SYSCALL_SIZE = 2 };

// A function that sends this process SIGUSR1. The signature covers the signal.
#define SIGNALLING_SITE(name)                                                  \
  NOINLINE static long name(void) {                                            \
    long result = SYS_kill;                                                    \
    __asm__ volatile("syscall"                                                 \
                     : "+a"(result)                                            \
                     : "D"((long)getpid()), "S"((long)SIGUSR1)                 \
                     : "rcx", "r11", "memory");                                \
    return OPAQUE(result);                                                     \
  }

// The registers just after the last call that signalled. r9 holds its tag.
static gregset_t seen;
// If set, it changes the registers, and the call is made once more.
static void (*volatile tamper)(greg_t *registers);
static volatile sig_atomic_t signals;

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (tamper) {
    registers[REG_RIP] -= SYSCALL_SIZE;
    registers[REG_RAX] = SYS_kill;
    tamper(registers);
    tamper = NULL;
  }
  memcpy(seen, registers, sizeof seen);
  signals = signals + 1;
}

__attribute__((constructor)) static void watch_signals(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  EXPECT(sigaction(SIGUSR2, &action, NULL) == 0);
}

typedef long raw_call(long first, long second, long third, long number,
                      long unused, long tag);

// New code that makes any call, with a site at this offset in its page.
// PR_SET_MDWE still lets a file be mapped as code.
static inline raw_call *new_site(unsigned long site) {
  // mov %ecx, %eax; syscall; ret
  static const unsigned char code[] = {0x89, 0xc8, 0x0f, 0x05, 0xc3};
  long start = (long)(PAGE + site % PAGE - (sizeof code - 1));
  int file = memfd_create("new-code", 0);
  EXPECT(pwrite(file, code, sizeof code, start) == sizeof code);
  char *pages =
      mmap(NULL, 3UL * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
  EXPECT(pages != MAP_FAILED);
  return (raw_call *)(pages + start);
}

#endif
