// To other code the window is two callee-saved registers, whatever they hold: after a return, a
// longjmp and a callback, and through functions that need them for themselves.
// RUN: each-level runs %t %s
// On arm64, those functions do not shift.
// RUN: env %if x86_64 %{ AUDITED=returns,pointers,jitter %} %else %{ AUDITED=returns,pointers %} \
// RUN:   WITH=max FRAMES=-fno-omit-frame-pointer each-level runs %t %s
#include "window.h"

#include <setjmp.h>
#include <stdarg.h>

static jmp_buf back;

NOINLINE static long nest(long levels, long (*last)(long)) {
  return OPAQUE(levels ? nest(levels - 1, last) : last(1));
}

static long plain(long value) { return value; }

static long jumps(long value) { longjmp(back, (int)value); }

static long is_jumped_to(long value) {
  return setjmp(back) ? 1 : nest(value + 2, jumps);
}

static long clobbers(long value) {
  register long kept __asm__(WINDOW_OLDER) = value;
  register long other __asm__(WINDOW_NEWEST) = -1;
  __asm__ volatile("" : "+r"(kept) : "r"(other));
  return nest(3, plain) * kept;
}

// Some of its arguments arrive in the window's registers.
__attribute__((preserve_none)) NOINLINE long
bare(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
  return nest(a, plain) + b + c * d + e * f - g + h * i;
}

static long calls_bare(long value) {
  return bare(value, 2, 3, 4, 5, 6, 7, 8, 9) - 109;
}

NOINLINE static long sums(long levels, ...) {
  va_list list;
  va_start(list, levels);
  long sum = nest(levels, plain) + (long)va_arg(list, double);
  va_end(list);
  return sum;
}

static long calls_variadic(long value) { return sums(value, 41.0) - 41; }

static long needs_all(long value) {
  long a = value, b = a, c = a, d = a, e = a, f = a, g = a, h = a, i = a, j = a,
       k = a, l = a, m = a;
  __asm__ volatile(""
                   : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f),
                     "+r"(g), "+r"(h), "+r"(i), "+r"(j), "+r"(k), "+r"(l),
                     "+r"(m));
#ifdef __aarch64__
  __asm__ volatile("" ::: SCRATCH_REGISTERS);
#endif
  return a * b * c * d * e * f * g * h * i * j * k * l * m;
}

NOINLINE static void call_with(long older, long newest, long levels,
                               long (*last)(long)) {
  register long first __asm__(WINDOW_OLDER) = older,
                      second __asm__(WINDOW_NEWEST) = newest;
  long result = 0;
#ifdef __x86_64__
  __asm__ volatile("mov %%rsp, %%rbx; sub $128, %%rsp; and $-16, %%rsp;"
                   "call *%%rax; mov %%rbx, %%rsp"
                   : "=a"(result), "+r"(first), "+r"(second), "+D"(levels),
                     "+S"(last)
                   : "a"(nest)
                   : "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm0",
                     "xmm14", "xmm15", "cc", "memory");
#else
  __asm__ volatile("mov x0, %3; mov x1, %4; blr %5; mov %0, x0"
                   : "=r"(result), "+r"(first), "+r"(second)
                   : "r"(levels), "r"(last), "r"(nest)
                   : SCRATCH_REGISTERS, VECTOR_REGISTERS, "x30", "cc",
                     "memory");
#endif
  EXPECT(result == 1 && first == older && second == newest);
}

int main(void) {
  static long (*const ends[])(long) = {plain,      is_jumped_to,   clobbers,
                                       calls_bare, calls_variadic, needs_all};
  static const long words[] = {0, 1, -1, 0x7fff12345678};
  for (size_t end = 0; end < sizeof ends / sizeof *ends; ++end)
    for (int pair = 0; pair < 16; ++pair)
      for (long levels = 0; levels < 4; ++levels)
        call_with(words[pair / 4], words[pair % 4], levels, ends[end]);
}
