// SPDX-License-Identifier: GPL-2.0
// Reads the canary from standard input in CALLS + 1 calls, and exits with the
// number of times that it changed. It has no libc, so that it can be built for
// each way into the kernel.

enum { CALLS = 100, FAILED = 255 };

#if defined(__x86_64__) && !defined(INT80)
enum { READ = 0, EXIT = 60 };
#elif defined(__aarch64__)
enum { READ = 63, EXIT = 93 };
#else
enum { READ = 3, EXIT = 1 };
#endif

// The vDSO's routine, which uses sysenter on Intel and syscall on AMD.
static long fast_entry;

static long call(long number, long first, long second, long third) {
#if defined(INT80)
  __asm__ volatile("int $0x80"
                   : "+a"(number)
                   : "b"(first), "c"(second), "d"(third)
                   : "memory");
  return number;
#elif defined(__i386__)
  __asm__ volatile("call *%[entry]"
                   : "+a"(number)
                   : "b"(first), "c"(second),
                     "d"(third), [entry] "S"(fast_entry)
                   : "memory");
  return number;
#elif defined(__x86_64__)
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third)
                   : "rcx", "r11", "memory");
  return number;
#else
#ifdef __aarch64__
  register long which __asm__("x8") = number;
#else
  register long which __asm__("r7") = number;
#endif
  register long r0 __asm__("r0") = first;
  register long r1 __asm__("r1") = second;
  register long r2 __asm__("r2") = third;
  __asm__ volatile("svc 0"
                   : "+r"(r0)
                   : "r"(which), "r"(r1), "r"(r2)
                   : "memory");
  return r0;
#endif
}

// Static, since int 0x80 takes only 32-bit addresses.
static unsigned long long canaries[CALLS + 1];

static int count_changes(void) {
  int changes = 0;
  for (int i = 0; i <= CALLS; i++) {
    if (call(READ, 0, (long)&canaries[i], sizeof *canaries) != sizeof *canaries)
      return FAILED;
    changes += i > 0 && canaries[i] != canaries[i - 1];
  }
  return changes;
}

// Only i386 passes the stack: the count of arguments, those, the environment,
// and the auxiliary vector.
void begin(const long *stack) {
#ifdef __i386__
  enum { AT_SYSINFO = 32 };
  for (stack += stack[0] + 2; *stack++;)
    continue;
  for (; stack[0]; stack += 2)
    if (stack[0] == AT_SYSINFO)
      fast_entry = stack[1];
#endif
  (void)stack;
  (void)fast_entry;
  call(EXIT, count_changes(), 0, 0);
}

#if defined(__i386__)
__asm__(".globl _start; _start: push %esp; call begin");
#elif defined(__x86_64__)
__asm__(".globl _start; _start: call begin");
#else
__asm__(".globl _start\n_start: b begin");
#endif
