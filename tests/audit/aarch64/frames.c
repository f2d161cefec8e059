// Frames that are large, aligned, variable or scalable are verified, and so are their probes.
//
// RUN: for flags in -O0 -O2 '-O2 -fhauberk=max' '-Os -fomit-frame-pointer -mbranch-protection=pac-ret+b-key'; do \
// RUN:   hauberk-cc $flags -march=armv8.3-a+sve -shared -fPIC %s -o %t && \
// RUN:   hauberk audit --require returns,canary,stack-clash %t || exit; \
// RUN: done
#include <arm_sve.h>

int use(void *);

#define SIZED(name, size, alignment)                                           \
  int name(void) {                                                             \
    _Alignas(alignment) char text[size];                                       \
    return use(text) + 1;                                                      \
  }
SIZED(page, 5000, 1)
SIZED(large, 300000, 1)
SIZED(huge, 40000000, 1)
SIZED(aligned, 100, 256)
SIZED(large_and_aligned, 300000, 8192)

int variable(long size) {
  char fixed[400];
  for (; size; size--) {
    char text[size];
    use(text);
  }
  return use(fixed) + 1;
}

#ifdef __ARM_FEATURE_SVE
int scalable(const int *in) {
  svint32_t lanes = svld1(svptrue_b32(), in);
  return use(&lanes) + 1;
}

svint32_t saves_vectors(svint32_t lanes, void *given) {
  use(given);
  return lanes;
}
#endif
