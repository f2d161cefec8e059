// Has a SIGTRAP land in the routines of this module's key page.
#ifndef INTERRUPTS_H
#define INTERRUPTS_H

#include "key_page.h"
#include "signals.h"

#ifdef __x86_64__

// Calls `run` so often that the signal has come at each of their instructions.
static inline void interrupt_each_step(void (*run)(void)) {
  enum { TRAP_FLAG = 1 << 8 };
  uint64_t flags = __builtin_ia32_readeflags_u64();
  __builtin_ia32_writeeflags_u64(flags | TRAP_FLAG);
  run();
  __builtin_ia32_writeeflags_u64(flags);
}

#else

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// arm64 has no trap flag. So a copy of the page gets a breakpoint, and the kernel
// a handler that takes it out again, before it hands the signal on.
__attribute__((used)) static volatile struct {
  uint32_t *place;
  uint64_t instruction;
  uintptr_t handler;
  uint64_t hits;
} breakpoint;

__attribute__((naked)) static void gate(void) {
  __asm__("bti c; adrp x4, breakpoint; add x4, x4, :lo12:breakpoint;"
          "ldp x5, x6, [x4]; str w6, [x5];"
          "dc cvau, x5; dsb ish; ic ivau, x5; dsb ish; isb;"
          "ldp x5, x6, [x4, #16]; add x6, x6, #1; str x6, [x4, #24];"
          "br x5");
}

static inline void set_instruction(uint32_t *place, uint32_t instruction) {
  *place = instruction;
  __builtin___clear_cache((char *)place, (char *)(place + 1));
}

static inline void interrupt_each_step(void (*run)(void)) {
  enum { SIZE = 4096, INSTRUCTIONS = SIZE / 4, BRK = 0xd4200000 };
  uint32_t *page = OPAQUE((uint32_t *)__hauberk_key_page);
  void *copy = mmap(NULL, LARGEST_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int memory = open("/proc/self/mem", O_RDONLY);
  EXPECT(pread(memory, copy, SIZE, (off_t)page) == SIZE && !close(memory));
  __builtin___clear_cache(copy, (char *)copy + SIZE);
  EXPECT(mremap(copy, LARGEST_PAGE, LARGEST_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
                page) == page);

  uintptr_t action[4], with_gate[4];
  EXPECT(syscall(SYS_rt_sigaction, SIGTRAP, NULL, action, 8) == 0);
  transfer(with_gate, action, sizeof action);
  with_gate[0] = (uintptr_t)gate;
  breakpoint.handler = action[0];
  EXPECT(syscall(SYS_rt_sigaction, SIGTRAP, with_gate, NULL, 8) == 0);
  for (uint32_t *place = page; place < page + INSTRUCTIONS; ++place) {
    if (!*place)
      continue;
    breakpoint.place = place;
    breakpoint.instruction = *place;
    set_instruction(place, BRK);
    run();
    set_instruction(place, breakpoint.instruction);
  }
  EXPECT(syscall(SYS_rt_sigaction, SIGTRAP, action, NULL, 8) == 0);
}

#endif
#endif
