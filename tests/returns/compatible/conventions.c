// Arguments, results and preserved registers survive the steps, whichever
// registers the convention uses for them.
// RUN: NO_VERIFY=1 each-level runs %t %s
// RUN: %if avx2 %{ NO_VERIFY=1 each-level runs %t %s -mavx2 %}
// RUN: %if avx512f %{ NO_VERIFY=1 each-level runs %t %s -mavx512f %}
#include "conventions.h"
#include "testing.h"

#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX2__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif
typedef double vector __attribute__((vector_size(8 * LANES)));

#define SIXTEEN(X)                                                             \
  X(0)                                                                         \
  X(1)                                                                         \
  X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define PARAMETER(n) , long word##n, vector lanes##n
#define ARGUMENT(n) , word##n, lanes##n
#define LOCAL(n)                                                               \
  long word##n = OPAQUE((n) + 1L);                                             \
  vector lanes##n = OPAQUE(ramp * ((n) + 2));
#define MIX(n)                                                                 \
  sum = sum * 2 + (double)word##n + lanes##n[0] - lanes##n[LANES - 1] * 3;

static vector ramp;

#define DEFINE(convention)                                                     \
  NOINLINE __attribute__((convention)) double mix_##convention(                \
      int calls SIXTEEN(PARAMETER)) {                                          \
    static volatile double sum;                                                \
    if (calls & 1)                                                             \
      opaque_call();                                                           \
    sum = 0;                                                                   \
    SIXTEEN(MIX)                                                               \
    if (calls & 2)                                                             \
      opaque_call();                                                           \
    return sum;                                                                \
  }                                                                            \
  NOINLINE __attribute__((convention)) void small_##convention(int calls) {    \
    if (calls)                                                                 \
      opaque_call();                                                           \
    (void)OPAQUE(calls);                                                       \
  }                                                                            \
  NOINLINE void try_##convention(int calls) {                                  \
    SIXTEEN(LOCAL)                                                             \
    small_##convention(calls);                                                 \
    double sum = mix_##convention(calls SIXTEEN(ARGUMENT));                    \
    SIXTEEN(MIX)                                                               \
    printf(#convention " %f\n", sum);                                          \
  }
EACH_CONVENTION(DEFINE)

// At -O0 for arm64, plain clang gets this one's sum wrong.
#if defined(__aarch64__) && !defined(__OPTIMIZE__)
#define try_swiftasynccall try_swiftcall
#endif

int main(void) {
  for (int lane = 0; lane < LANES; ++lane)
    ramp[lane] = lane + 1;
#define TRY(convention) try_##convention(calls);
  for (int calls = 0; calls < 4; ++calls) {
    EACH_CONVENTION(TRY)
  }
  return 0;
}
