// Checks a jmp_buf before libc uses it.

#include "guards/signals.h"

#include "guards/x86_64/resumption.h"
#include "notes.h"
#include "pointers/store.h"
#include "violation.h"

#include <setjmp.h>

__typeof__(longjmp) __longjmp_chk;

struct probe {
  uint64_t secret, differences;
};
__attribute__((visibility("hidden"))) struct probe __hauberk_probe_setjmp(void);

// Asked anew for each jump. Before glibc 2.44 the secret is writable, and the
// check must see the buffer as libc is about to.
static uint64_t libcs_secret(void) {
  struct probe probe = __hauberk_probe_setjmp();
  if (probe.differences)
    __hauberk_give_up("longjmp cannot be guarded, as this C library fills a "
                      "jmp_buf in an unknown way; link with a newer Hauberk, "
                      "or with -fno-hauberk-guard=longjmp");
  return probe.secret;
}

static uint64_t demangle(uint64_t word, uint64_t secret) {
  return __builtin_rotateright64(word, GLIBC_JUMP_ROTATION) ^ secret;
}

// A library has no start-up of its own, and no signal stacks.
#pragma weak __hauberk_guards

static bool touches_key_page(const struct module *module, uintptr_t address,
                             size_t count) {
  const struct runtime_note *note =
      (const void *)__hauberk_find_note(module, NOTE_TYPE_RUNTIME);
  return note &&
         address + count - 1 - noted_address(module, note, note->key_page) <
             KEY_PAGE_SIZE + count - 1;
}

// The bytes at an address, or 0 if the module cannot have them. Without a
// module this is generated code, and the processor decides: if it cannot be
// read, the process ends as it would by the jump.
static uint64_t bytes_at(const struct module *module, uintptr_t address,
                         size_t count) {
  enum { USER_ADDRESS_BITS = 47 };
  if (module) {
    const Elf64_Phdr *load =
        __hauberk_segment_of(module, PT_LOAD, address, count);
    if (!load || !(load->p_flags & PF_R) ||
        touches_key_page(module, address, count))
      return 0;
  } else if (address < KEY_PAGE_SIZE || address >> USER_ADDRESS_BITS) {
    return 0;
  }
  uint64_t bytes = 0;
  while (count--)
    bytes = bytes << 8 | ((const uint8_t *)address)[count];
  return bytes;
}

// Where the displacement that ends at `end` leads.
static uintptr_t follow(const struct module *module, uintptr_t end) {
  return end +
         (int32_t)bytes_at(module, end - sizeof(int32_t), sizeof(int32_t));
}

// A buffer that was filled without the guard has no seal, but leads to just
// after a call of libc's setjmp.
static bool follows_unguarded_setjmp(uintptr_t next) {
  enum { CALL = 0xe8, CALL_SIZE = 5, ENDBR = 0xfa1e0ff3, BND = 0xf2 };
  enum { CALL_VIA_GOT = 0x15ff, JUMP_VIA_GOT = 0x25ff, VIA_GOT_SIZE = 6 };
  struct module found;
  const struct module *module =
      __hauberk_find_module(next, &found) ? &found : NULL;
  uintptr_t slot = 0;
  if (bytes_at(module, next - CALL_SIZE, 1) == CALL) {
    uintptr_t stub = follow(module, next);
    stub += bytes_at(module, stub, 4) == ENDBR ? 4 : 0;
    stub += bytes_at(module, stub, 1) == BND;
    if (bytes_at(module, stub, 2) == JUMP_VIA_GOT)
      slot = follow(module, stub + VIA_GOT_SIZE);
  } else if (bytes_at(module, next - VIA_GOT_SIZE, 2) == CALL_VIA_GOT) {
    slot = follow(module, next);
  }
  uintptr_t callee = slot ? bytes_at(module, slot, sizeof callee) : 0;
  return callee == (uintptr_t)NEXT(setjmp) ||
         callee == (uintptr_t)NEXT(_setjmp) ||
         callee == (uintptr_t)NEXT(__sigsetjmp);
}

static bool may_lack_seal(void) {
  return !is_linked(&__hauberk_guards) || __hauberk_guards.misses_jumps;
}

static void check(const struct __jmp_buf_tag *buffer, uintptr_t next) {
  const long *words = buffer->__jmpbuf;
  uint64_t secret = libcs_secret();
  struct resumption saved = {.rbx = words[GLIBC_JUMP_RBX],
                             .rbp = demangle(words[GLIBC_JUMP_RBP], secret),
                             .r12 = words[GLIBC_JUMP_R12],
                             .r13 = words[GLIBC_JUMP_R13],
                             .r14 = words[GLIBC_JUMP_R14],
                             .r15 = words[GLIBC_JUMP_R15],
                             .rsp = demangle(words[GLIBC_JUMP_RSP], secret),
                             .purpose = FOR_JUMP};
  uint64_t seal = *(const any_word *)((const char *)buffer + GLIBC_JUMP_SPARE);
  uintptr_t place = demangle(words[GLIBC_JUMP_PC], secret);
  if (!__hauberk_cpu_is_seal(seal, place, &saved, sizeof saved) &&
      !(may_lack_seal() && follows_unguarded_setjmp(place)))
    __hauberk_guard_alarm("jump buffer", "longjmp", next);
}

// glibc lets a handler jump down from an alternate stack, but asks the kernel,
// which knows only ours.
static __typeof__(longjmp) *fortified(void) {
  return is_linked((void *)__hauberk_is_on_own_stack) &&
                 __hauberk_is_on_own_stack()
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
