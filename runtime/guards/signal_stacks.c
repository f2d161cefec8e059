// Keeps a signal's frame from other threads' sight until the key is out of it.
//
// Once a program has threads, each gets an alternate signal stack whose upper
// part has a protection key. The kernel writes every frame there, and the guard
// moves it to where it would have been. The alternate stack that the program
// sets is only remembered.

#include "guards/signals.h"

#include "guards/x86_64/keys.h"
#include "system.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

#define PER_THREAD __thread __attribute__((tls_model("local-exec")))
static PER_THREAD stack_t own_stack;
// Some place on the thread's ordinary stack.
static PER_THREAD uintptr_t home;

static bool is_on(const stack_t *stack, uintptr_t sp) {
  return sp - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

bool __hauberk_is_on_own_stack(void) {
  return is_on(&own_stack, (uintptr_t)__builtin_frame_address(0));
}

uintptr_t __hauberk_handler_stack(const stack_t *ours, bool on_stack,
                                  uintptr_t interrupted) {
  enum { NEAR = 1 << 30 };
  stack_t stack = own_stack;
  // Go bypasses libc, finds our stack, and counts on it while a goroutine runs.
  if (!stack.ss_size && interrupted - (home - NEAR) > 2UL * NEAR)
    stack = (stack_t){.ss_sp = ours->ss_sp, .ss_size = OPEN_STACK_SIZE};
  return on_stack && stack.ss_size && !is_on(&stack, interrupted)
             ? (uintptr_t)stack.ss_sp + stack.ss_size
             : interrupted;
}

void __hauberk_show_own_stack(stack_t *ours, uintptr_t sp) {
  *ours = own_stack;
  ours->ss_flags = !own_stack.ss_size      ? SS_DISABLE
                   : is_on(&own_stack, sp) ? SS_ONSTACK
                                           : 0;
}

// Before Linux 6.12 the kernel cannot write a frame under a protection key.
static bool kernel_can(void) {
  enum { MAJOR = 6, MINOR = 12, DECIMAL = 10 };
  struct utsname names;
  if (uname(&names) != 0)
    return false;
  char *rest = NULL;
  long major = strtol(names.release, &rest, DECIMAL);
  return major > MAJOR ||
         (major == MAJOR && *rest && strtol(rest + 1, NULL, DECIMAL) >= MINOR);
}

// A filter may kill a process that asks for a protection key, as systemd's
// @system-service does.
static bool is_filtered(void) {
  long mode =
      __hauberk_guards.is_filtered ? 1 : SYSCALL(SYS_prctl, PR_GET_SECCOMP);
  return mode != 0 && mode != -EINVAL;
}

static stack_t kernels_stack(void) {
  stack_t stack = {0};
  SYSCALL(SYS_sigaltstack, 0, &stack);
  return stack;
}

static void release(void *stack) {
  stack_t now = kernels_stack();
  stack_t after = own_stack;
  after.ss_flags = own_stack.ss_size ? 0 : SS_DISABLE;
  if (now.ss_sp != stack || SYSCALL(SYS_sigaltstack, &after, 0) == 0)
    __hauberk_unmap_signal_stack(stack);
}

static void choose_key(struct guard_state *state) {
  state->has_threads = true;
  long key =
      kernel_can() ? SYSCALL(SYS_pkey_alloc, 0, PKEY_DISABLE_ACCESS) : -1;
  if (key < 0 || pthread_key_create(&state->stack_of_thread, release) != 0)
    return;
  state->stack_key_bits = bits_of_key(key);
  for (int number = 1; number < NSIG; ++number)
    __hauberk_adopt_handler(number);
}

// The lowest page stops a handler that overflows the open part.
static bool protect(long stack, long key) {
  return SYSCALL(SYS_pkey_mprotect, stack + OPEN_STACK_SIZE,
                 MAPPED_STACK_SIZE - OPEN_STACK_SIZE, PROT_READ | PROT_WRITE,
                 key) == 0 &&
         SYSCALL(SYS_mprotect, stack, KEY_PAGE_SIZE, PROT_NONE) == 0;
}

void *__hauberk_map_signal_stack(void) {
  struct guard_state *state = &__hauberk_guards;
  if (!state->page_key_bits || state->misses_signals || is_filtered())
    return NULL;
  if (!state->has_threads) {
    if (__hauberk_thaw_guards() && !state->has_threads)
      choose_key(state);
    __hauberk_freeze_guards();
  }
  if (!state->stack_key_bits)
    return NULL;
  long stack = SYSCALL(SYS_mmap, 0, MAPPED_STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack >= 0 && protect(stack, __builtin_ctz(state->stack_key_bits) / 2))
    return (void *)stack;
  if (stack >= 0)
    __hauberk_unmap_signal_stack((void *)stack);
  return NULL;
}

void __hauberk_unmap_signal_stack(void *stack) {
  SYSCALL(SYS_munmap, stack, MAPPED_STACK_SIZE);
}

void __hauberk_use_signal_stack(void *stack) {
  stack_t before = kernels_stack();
  bool is_free = !is_our_stack(&before) && !(before.ss_flags & ~SS_DISABLE);
  if (is_free && !stack)
    stack = __hauberk_map_signal_stack();
  if (!stack)
    return;
  if (!is_free ||
      pthread_setspecific(__hauberk_guards.stack_of_thread, stack) != 0) {
    __hauberk_unmap_signal_stack(stack);
    return;
  }
  own_stack = before;
  home = (uintptr_t)__builtin_frame_address(0);
  stack_t ours = {.ss_sp = stack, .ss_size = SIGNAL_STACK_SIZE};
  SYSCALL(SYS_sigaltstack, &ours, 0);
}

static int refuse(int error) {
  errno = error;
  return -1;
}

__attribute__((
    visibility("hidden"))) __typeof__(sigaltstack) __hauberk_sigaltstack;
int __hauberk_sigaltstack(const stack_t *stack, stack_t *old) {
  enum { KERNELS_SMALLEST = 2048 };
  __hauberk_start_guards();
  stack_t before = kernels_stack();
  if (!is_our_stack(&before))
    return NEXT(sigaltstack)(stack, old);
  __hauberk_show_own_stack(&before, (uintptr_t)&before);
  if (stack && before.ss_flags == SS_ONSTACK)
    return refuse(EPERM);
  if (stack && stack->ss_flags > SS_DISABLE)
    return refuse(EINVAL);
  if (stack && stack->ss_flags != SS_DISABLE &&
      stack->ss_size < KERNELS_SMALLEST)
    return refuse(ENOMEM);
  // SS_AUTODISARM is the sign bit. Only the kernel can provide it.
  if (stack && stack->ss_flags < 0 && NEXT(sigaltstack)(stack, NULL) != 0)
    return -1;
  signal_set blocked = block_all_signals();
  if (stack)
    own_stack = stack->ss_flags == SS_DISABLE ? (stack_t){0} : *stack;
  set_blocked_signals(blocked);
  if (old)
    *old = before;
  return 0;
}
DECLARE_GUARD(sigaltstack) __attribute__((alias("__hauberk_sigaltstack")));
