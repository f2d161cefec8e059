// Frames that are found through sp, that exist on one path only, or whose slot is
// beyond the reach of each form of load.
// RUN: export CASES='0 1 2 3 4 5 6'
// RUN: FRAMES=-fomit-frame-pointer each-level stops %t %s
// RUN: FRAMES=-fomit-frame-pointer each-level stops %t %s -Oz
// RUN: FRAMES=-fno-omit-frame-pointer each-level stops %t %s -fno-pic -no-pie
#include "Inputs/search.h"

static volatile int wanted = 1, done;

NOINLINE static void victim_bare(void) {
  overwrite();
  done = 1;
}

NOINLINE static void victim_on_one_path(void) {
  if (wanted)
    overwrite();
  done = 1;
}

#define VICTIM(size)                                                           \
  NOINLINE static void victim_##size(void) {                                   \
    volatile char frame[size];                                                 \
    frame[0] = frame[(size) - 1] = 1;                                          \
    overwrite();                                                               \
    done = frame[0];                                                           \
  }
VICTIM(500)
VICTIM(4090)
VICTIM(33000)
VICTIM(1100000)

NOINLINE static void victim_saves_all(void) {
  __asm__ volatile("" ::: KEPT_REGISTERS, VECTOR_REGISTERS);
  overwrite();
  done = 1;
}

int main(int argc, char **argv) {
  static void (*const victims[])(void) = {
      victim_bare,  victim_on_one_path, victim_500,      victim_4090,
      victim_33000, victim_1100000,     victim_saves_all};
  run(victims[*argv[argc - 1] - '0']);
  return 1;
}
