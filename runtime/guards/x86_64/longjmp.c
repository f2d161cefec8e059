// Checks a jmp_buf before libc uses it.

#include "guards/signals.h"

#include "guards/x86_64/resumption.h"
#include "pointers/store.h"
#include "system.h"

#include <setjmp.h>

__typeof__(longjmp) __longjmp_chk;

// glibc's order.
enum { RBX, RBP, R12, R13, R14, R15, RSP, PC };

// glibc hides three of the words under a secret that lies in writable memory.
static uint64_t demangle(uint64_t word) {
  enum { ROTATION = 17, POINTER_GUARD_OFFSET = 0x30 };
  return __builtin_rotateright64(word, ROTATION) ^
         *(const __seg_fs uint64_t *)POINTER_GUARD_OFFSET;
}

// A library has no start-up of its own, and no signal stacks.
#pragma weak __hauberk_guards

static bool starts_with(uintptr_t code, uint32_t bytes, int count) {
  return is_readable(code) &&
         (uint32_t)(*(const any_word *)code ^ bytes) << (32 - 8 * count) == 0;
}

// Where the displacement that ends at `end` leads.
static uintptr_t follow(uintptr_t end) {
  return end + (int32_t)*(const any_word *)(end - sizeof(int32_t));
}

// A buffer that was filled without the guard has no seal, but leads to just
// after a call of libc's setjmp.
static bool follows_unguarded_setjmp(uintptr_t next) {
  enum { CALL = 0xe8, CALL_SIZE = 5, ENDBR = 0xfa1e0ff3, BND = 0xf2 };
  enum { CALL_VIA_GOT = 0x15ff, JUMP_VIA_GOT = 0x25ff, VIA_GOT_SIZE = 6 };
  uintptr_t slot = 0;
  if (starts_with(next - VIA_GOT_SIZE, CALL_VIA_GOT, 2)) {
    slot = follow(next);
  } else if (starts_with(next - CALL_SIZE, CALL, 1)) {
    uintptr_t stub = follow(next);
    stub += starts_with(stub, ENDBR, 4) ? 4 : 0;
    stub += starts_with(stub, BND, 1);
    if (starts_with(stub, JUMP_VIA_GOT, 2))
      slot = follow(stub + VIA_GOT_SIZE);
  }
  uintptr_t callee = slot && is_readable(slot) ? *(const any_word *)slot : 0;
  return callee == (uintptr_t)NEXT(setjmp) ||
         callee == (uintptr_t)NEXT(_setjmp) ||
         callee == (uintptr_t)NEXT(__sigsetjmp);
}

static bool may_lack_seal(void) {
  return !&__hauberk_guards || __hauberk_guards.misses_jumps;
}

static void check(const struct __jmp_buf_tag *buffer, uintptr_t next) {
  const long *words = buffer->__jmpbuf;
  struct resumption saved = {
      words[RBX], demangle(words[RBP]), words[R12],           words[R13],
      words[R14], words[R15],           demangle(words[RSP]), FOR_JUMP};
  uint64_t seal = *(const any_word *)((const char *)buffer + JUMP_SEAL_OFFSET);
  uintptr_t place = demangle(words[PC]);
  if (!__hauberk_cpu_is_seal(seal, place, &saved, sizeof saved) &&
      !(may_lack_seal() && follows_unguarded_setjmp(place)))
    __hauberk_guard_alarm("jump buffer", "longjmp", next);
}

// glibc lets a handler jump down from an alternate stack, but asks the kernel,
// which knows only ours.
static __typeof__(longjmp) *fortified(void) {
  return __hauberk_is_on_own_stack && __hauberk_is_on_own_stack()
             ? NEXT(siglongjmp)
             : NEXT(__longjmp_chk);
}

// The section tells the audit that these never come back.
#define GUARD_LONGJMP(name, next)                                              \
  DECLARE_GUARD(name) __attribute__((section(".text.hauberk.jumps")));         \
  void guard_##name(jmp_buf buffer, int value) {                               \
    check(buffer, CALLER);                                                     \
    (next)(buffer, value);                                                     \
    __builtin_trap();                                                          \
  }

GUARD_LONGJMP(longjmp, NEXT(longjmp))
GUARD_LONGJMP(_longjmp, NEXT(_longjmp))
GUARD_LONGJMP(siglongjmp, NEXT(siglongjmp))
GUARD_LONGJMP(__longjmp_chk, fortified())
