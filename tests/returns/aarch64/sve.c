// Frames with SVE objects, and functions that must keep SVE registers.
// REQUIRES: sve
// RUN: CASES='frame convention' each-level stops %t %s -march=armv8.2-a+sve
// RUN: each-level runs %t %s -march=armv8.2-a+sve
// RUN: env WITH=max AUDITED=returns,pointers FRAMES=-fno-omit-frame-pointer each-level runs %t %s -march=armv8.2-a+sve
// RUN: for bits in 128 2048; do QEMU_CPU=${QEMU_CPU-},sve-default-vector-length=$((bits / 8)) %t same || exit; done
#include "Inputs/search.h"

#include <arm_sve.h>

static volatile long corrupts, sum;

// The vectors and the predicate live across the call.
NOINLINE static void victim_frame(void) {
  svint64_t ramp = svindex_s64(OPAQUE(1), 1);
  svbool_t first_two = svwhilelt_b64(0, OPAQUE(2));
  __asm__ volatile("" : "+w"(ramp), "+Upa"(first_two));
  if (corrupts == 'f')
    overwrite();
  opaque_call();
  sum = svaddv(first_two, ramp);
}

NOINLINE static svint64_t victim_convention(svint64_t value, svbool_t lanes) {
  opaque_call();
  if (corrupts == 'c')
    *return_slot() = (void *)marker;
  return svadd_z(lanes, value, value);
}

NOINLINE static long nest(int levels) {
  svint64_t ramp = svindex_s64(OPAQUE(1), 1);
  __asm__ volatile("" : "+w"(ramp));
  svint64_t twice = victim_convention(ramp, svptrue_b64());
  return svaddv(svptrue_pat_b64(SV_VL2), svadd_z(svptrue_b64(), ramp, twice)) +
         (levels ? nest(levels - 1) : 0);
}

int main(int argc, char **argv) {
  corrupts = *argv[argc - 1];
  run(victim_frame);
  EXPECT(sum == 3 && nest(OPAQUE(3)) == 36);
}
