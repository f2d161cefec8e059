// Checks a jmp_buf before libc uses it.

#include "guards/origins.h"
#include "guards/signals.h"

#include "arch_linkage.h"
#include "libc_resumption.h"
#include "notes.h"

#include <setjmp.h>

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
static uint64_t bytes_at(const void *module, uintptr_t address, size_t count) {
  if (module) {
    const Elf64_Phdr *load =
        __hauberk_segment_of(module, PT_LOAD, address, count);
    if (!load || !(load->p_flags & PF_R) ||
        touches_key_page(module, address, count))
      return 0;
  } else if (address < KEY_PAGE_SIZE || address >> ADDRESS_BITS) {
    return 0;
  }
  uint64_t bytes = 0;
  while (count--)
    bytes = bytes << 8 | ((const uint8_t *)address)[count];
  return bytes;
}

// A buffer that was filled without the guard has no seal, but leads to just
// after a call of libc's setjmp.
static bool follows_unguarded_setjmp(uintptr_t next) {
  struct module found;
  const struct module *module =
      __hauberk_find_module(next, &found) ? &found : NULL;
  uintptr_t slot = slot_of_call(bytes_at, module, next);
  uintptr_t callee = slot ? bytes_at(module, slot, sizeof callee) : 0;
#define OR_IS_CALLEE(name) || callee == (uintptr_t)NEXT(name)
  return false EACH_LIKE_SETJMP(OR_IS_CALLEE);
}

static bool may_lack_seal(void) {
  return !is_linked(&__hauberk_guards) || __hauberk_guards.misses_jumps;
}

static bool is_valid_copy(const jmp_buf buffer, uintptr_t place,
                          struct resumption *saved, uintptr_t next) {
  const uint64_t *slot = origin_in(buffer);
  saved->origin = *slot;
  return has_seal(buffer, place, saved) &&
         is_programs_copy(saved->origin, slot, filler_of(buffer, place), next);
}

static void check(const jmp_buf buffer, uintptr_t next) {
  struct resumption saved;
  uintptr_t place = read_jump_buffer(buffer, &saved);
  if (!has_seal(buffer, place, &saved) &&
      !is_valid_copy(buffer, place, &saved, next) &&
      !(may_lack_seal() &&
        follows_unguarded_setjmp(unsealed_filler_of(&saved, place))))
    __hauberk_guard_alarm("jump buffer", "longjmp", next);
  if (is_linked((void *)__hauberk_leave_handlers))
    __hauberk_leave_handlers(stack_pointer_of(&saved));
}

#define GUARD_LONGJMP(name, next)                                              \
  DECLARE_GUARD(name) NEVER_COMES_BACK;                                        \
  void guard_##name(jmp_buf buffer, int value) {                               \
    check(buffer, CALLER);                                                     \
    (next)(buffer, value);                                                     \
    __builtin_trap();                                                          \
  }

GUARD_LONGJMP(longjmp, NEXT(longjmp))
GUARD_LONGJMP(_longjmp, NEXT(_longjmp))
GUARD_LONGJMP(siglongjmp, NEXT(siglongjmp))

#ifdef LIBC_CHECKED_LONGJMP

__typeof__(longjmp) LIBC_CHECKED_LONGJMP;

// libc lets a handler jump down from an alternate stack, but asks the kernel,
// which knows only ours.
static __typeof__(longjmp) *fortified(void) {
  return is_linked((void *)__hauberk_is_on_own_stack) &&
                 __hauberk_is_on_own_stack()
             ? NEXT(siglongjmp)
             : NEXT(LIBC_CHECKED_LONGJMP);
}

// This step expands the name.
#define GUARD_FORTIFIED(name) GUARD_LONGJMP(name, fortified())
GUARD_FORTIFIED(LIBC_CHECKED_LONGJMP)

#endif
