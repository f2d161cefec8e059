// REQUIRES: glibc
// RUN: for level in -O0 -O2; do hauberk-cc -fopenmp $level %s -o %t && %t || exit; done
#include "handlers.h"

int main(void) {
  handler run = one;
  struct small object = {1, two};
  int sum = 0;
#pragma omp parallel for firstprivate(run, object) reduction(+ : sum)          \
    num_threads(2)
  for (int i = 0; i < 4; ++i) {
    handler own = two;
    sum += through(&run) + through(&object.run);
#pragma omp task shared(sum)
    sum += through(&own) * through(&run);
#pragma omp taskwait
  }
#pragma omp task shared(sum)
  sum += through(&run);
#pragma omp taskwait
  return sum != 21;
}
