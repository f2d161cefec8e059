// LLVM moves the stack pointer on its own around code that changes the frame or base pointer, and
// for Swift's asynchronous context.
// RUN: NO_AUDIT=1 NO_VERIFY=1 FRAMES=-fno-omit-frame-pointer each-level runs %t %s
// RUN: NO_AUDIT=1 NO_VERIFY=1 WITH=max each-level runs %t %s
#include "testing.h"

NOINLINE long changes_frame_pointer(long value) {
  char buffer[16];
  (void)OPAQUE(&buffer[0]);
  opaque_call();
#ifdef __x86_64__ // for arm64, LLVM does not allow it
  __asm__ volatile("xor %%ebp, %%ebp" : : : "rbp");
  if (OPAQUE(value))
    __asm__ volatile("mov $1, %%ebp" : : : "rbp");
  opaque_call();
  __asm__ volatile("mov $2, %%ebp" : : : "rbp");
#endif
  return value;
}

NOINLINE __attribute__((preserve_none)) void bare(void) {
  __asm__ volatile(ASM_CLEAR_BASE_POINTER : : : BASE_POINTER);
}

NOINLINE long changes_base_pointer(long value) {
  _Alignas(64) volatile long aligned = value;
#ifdef __x86_64__
  volatile long array[value];
#else
  // Here LLVM loses a base pointer. So `jitter` must not give the function one.
  volatile long array[100];
#endif
  array[0] = 0;
  bare();
  return aligned + array[0];
}

static long result;

NOINLINE __attribute__((swiftasynccall)) void
resumes(long *__attribute__((swift_async_context)) context) {
  opaque_call();
  result = *context;
}

int main(void) {
  long context = OPAQUE(3L);
  resumes(&context);
  EXPECT(result + changes_frame_pointer(context) +
             changes_base_pointer(context) ==
         9);
}
