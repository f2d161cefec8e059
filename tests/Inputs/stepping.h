// Calls a handler for SIGTRAP before each instruction of the current thread.
#ifndef STEPPING_H
#define STEPPING_H

#include "testing.h"

#include <signal.h>
#include <ucontext.h>

#ifdef __x86_64__

enum { TRAP_FLAG = 1 << 8 };

#define START_STEPPING(action)                                                 \
  (EXPECT(sigaction(SIGTRAP, action, NULL) == 0),                              \
   __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() |            \
                                  TRAP_FLAG))
#define STOP_STEPPING()                                                        \
  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG)
// The same from inside the handler.
#define STOP_STEPPING_AT(context)                                              \
  (((ucontext_t *)(context))->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG)

#else

// arm64 has no trap flag. So each instruction is copied in front of a trap, and
// runs there. Those that depend on their address are emulated.
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>

static struct {
  struct sigaction action;
  volatile int is_on;
  int memory;
  uint32_t *copy;
  uint64_t pc, next;
} stepper;

// Code may be execute-only.
static inline uint32_t instruction_at(uint64_t address) {
  uint32_t code = 0;
  EXPECT(pread(stepper.memory, &code, sizeof code, (off_t)address) > 0);
  return code;
}

static inline int condition_holds(uint32_t condition, uint64_t flags) {
  int n = flags >> 31 & 1, z = flags >> 30 & 1, c = flags >> 29 & 1,
      v = flags >> 28 & 1;
  const int holds[] = {z, c, n, v, c && !z, n == v, n == v && !z, 1};
  return holds[condition / 2] ^ (int)(condition % 2);
}

// Returns whether the instruction was one to emulate.
static inline int emulate(uint32_t code, mcontext_t *state) {
  enum { LINK = 30, ZERO = 31 };
  uint64_t pc = state->pc, target = pc + 4 * signed_field(code, 5, 19);
  uint32_t number = code & 31;
  uint64_t value = number == ZERO ? 0 : state->regs[number];
  int is_taken = 1, links = 0, on_zero = !(code >> 24 & 1);
  if ((code & 0x7c000000) == 0x14000000) { // b, bl
    target = pc + 4 * signed_field(code, 0, 26);
    links = code >> 31;
  } else if ((code & 0xff9ffc1f) == 0xd61f0000) { // br, blr, ret
    target = state->regs[code >> 5 & 31];
    links = code >> 21 & 1;
  } else if ((code & 0xff000010) == 0x54000000) { // b.CONDITION
    is_taken = condition_holds(code & 15, state->pstate);
  } else if ((code & 0x7e000000) == 0x34000000) { // cbz, cbnz
    is_taken = ((code >> 31 ? value : (uint32_t)value) == 0) == on_zero;
  } else if ((code & 0x7e000000) == 0x36000000) { // tbz, tbnz
    target = pc + 4 * signed_field(code, 5, 14);
    is_taken =
        (int)(value >> ((code >> 31) * 32 + (code >> 19 & 31)) & 1) != on_zero;
  } else if ((code & 0x1f000000) == 0x10000000) { // adr, adrp
    state->regs[number] = adr_result(code, pc);
    is_taken = 0;
  } else {
    EXPECT((code & 0xfe000000) != 0xd6000000); // a branch that authenticates
    return 0;
  }
  if (links)
    state->regs[LINK] = pc + 4;
  state->pc = is_taken ? target : pc + 4;
  return 1;
}

// A trap between an exclusive load and its store would make the store fail for
// ever. So they become ldar and stlr, and the store succeeds.
static inline uint32_t without_monitor(uint32_t code, mcontext_t *state) {
  enum { IS_LOAD = 1 << 22, ORDERED = 1 << 23 | 31 << 16 | 1 << 15 };
  if ((code & 0x3fa00000) != 0x08000000)
    return code;
  if (!(code & IS_LOAD))
    state->regs[code >> 16 & 31] = 0;
  return code | ORDERED;
}

// A load of a literal finds it behind the copy.
static inline uint32_t with_literal_moved(uint32_t code, uint64_t pc) {
  enum { LITERAL = 4, WORDS = 4 };
  if ((code & 0x3b000000) != 0x18000000)
    return code;
  for (long i = 0; i < WORDS; ++i)
    stepper.copy[LITERAL + i] =
        instruction_at(pc + 4 * (signed_field(code, 5, 19) + i));
  return (code & ~(0x7ffffU << 5)) | LITERAL << 5;
}

static void on_trap(int number, siginfo_t *info, void *context) {
  mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
  if (state->pc == (uintptr_t)(stepper.copy + 1))
    state->pc = stepper.next;
  do {
    stepper.pc = state->pc;
    if (stepper.action.sa_flags & SA_SIGINFO)
      stepper.action.sa_sigaction(number, info, context);
    else
      stepper.action.sa_handler(number);
    if (!stepper.is_on)
      return;
  } while (emulate(instruction_at(state->pc), state));
  uint32_t code = without_monitor(instruction_at(state->pc), state);
  stepper.copy[0] = with_literal_moved(code, state->pc);
  stepper.copy[1] = 0xd4200000; // brk #0
  __builtin___clear_cache((char *)stepper.copy, (char *)(stepper.copy + 2));
  stepper.next = state->pc + 4;
  state->pc = (uintptr_t)stepper.copy;
}

static inline void prepare_stepping(const struct sigaction *action) {
  struct sigaction own = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
  stepper.action = *action;
  stepper.is_on = 1;
  stepper.memory = open("/proc/self/mem", O_RDONLY);
  stepper.copy = (uint32_t *)mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(stepper.copy != MAP_FAILED && sigaction(SIGTRAP, &own, NULL) == 0);
}

#define START_STEPPING(action) (prepare_stepping(action), raise(SIGTRAP))
#define STOP_STEPPING() (stepper.is_on = 0)
#define STOP_STEPPING_AT(context) STOP_STEPPING()

#endif

#endif
