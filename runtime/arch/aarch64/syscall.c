// The one part of cpu.h that needs no key.

#include "cpu.h"

struct call {
  long number, arguments[6], result;
};

static bool make(uintptr_t address) {
  struct call *call = (struct call *)address;
  register long x8 __asm__("x8") = call->number;
  register long x0 __asm__("x0") = call->arguments[0];
  register long x1 __asm__("x1") = call->arguments[1];
  register long x2 __asm__("x2") = call->arguments[2];
  register long x3 __asm__("x3") = call->arguments[3];
  register long x4 __asm__("x4") = call->arguments[4];
  register long x5 __asm__("x5") = call->arguments[5];
  __asm__ volatile("svc #0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  call->result = x0;
  return true;
}

// The runtime's own takes the place of this one, which serves the reports of
// `cookies`.
__attribute__((weak)) void __hauberk_enter_kernel(bool (*function)(uintptr_t),
                                                  uintptr_t argument) {
  function(argument);
}

long __hauberk_syscall(long number, long a, long b, long c, long d, long e,
                       long f) {
  struct call call = {number, {a, b, c, d, e, f}, 0};
  __hauberk_enter_kernel(make, (uintptr_t)&call);
  return call.result;
}
