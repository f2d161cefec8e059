// Code that cannot be proved safe to rewrite is moved whole or left, and counted.
// RUN: %fresh
// RUN: for build in 'gcc -O2' 'clang -O2' 'gcc -O0 -Wl,-z,pack-relative-relocs'; do \
// RUN:   $build -s %s %S/../Inputs/doubtful.S -o program && acts-alike ./program && FileCheck %s < report || exit; \
// RUN: done
// CHECK:      moved whole {{.*}} functions: {{[1-9]}}
// CHECK-NEXT: left
// CHECK-DAG:  may hold data
// CHECK-DAG:  has a computed jump that no table explains
// CHECK-DAG:  may be referred to by bytes that cannot be updated
// CHECK-DAG:  has an unusual branch or call
#include "testing.h"

int reads_own_data(void), skips_prefix(void), runs_into_next(void),
    counts_down(void), steps_by_size(long), spills_base(long),
    follows_distance(void), has_prefix_data(void), calls_behind_data(void);
int calls_into_unrolled(void), has_two_cases(long), has_gap_in_table(long),
    follows_pointer_to_table(void);
extern const int lookalike[], behind_constant[];

NOINLINE int callee(void) { return 42; }

NOINLINE static int by_label_difference(int which) {
  static const long offsets[] = {&&one - &&one, &&two - &&one};
  goto *(&&one + offsets[which]);
one:
  return callee();
two:
  return callee() + 2;
}

NOINLINE static int by_label(int which) {
  static const void *const labels[] = {&&one, &&two};
  goto *labels[which];
one:
  return callee() + 3;
two:
  return callee() + 4;
}

int main(void) {
  EXPECT(reads_own_data() == 0x7e8);
  EXPECT(calls_behind_data() == 42);
  EXPECT(skips_prefix() == 1);
  EXPECT(runs_into_next() == 3);
  EXPECT(counts_down() == 10);
  EXPECT(steps_by_size(0) == 3 && steps_by_size(2) == 1);
  EXPECT(spills_base(0) == 5 && spills_base(1) == 6);
  EXPECT(follows_distance() == 7);
  EXPECT(((const int *)OPAQUE(&has_prefix_data))[-1] == 0x12345678);
  EXPECT(by_label_difference(OPAQUE(0)) + by_label_difference(OPAQUE(1)) == 86);
  EXPECT(by_label(OPAQUE(0)) + by_label(OPAQUE(1)) == 91);
  EXPECT(calls_into_unrolled() == 9);
  EXPECT(has_two_cases(0) == 8 && has_two_cases(1) == 9);
  EXPECT(has_gap_in_table(2) == 10);
  EXPECT(follows_pointer_to_table() == 11);
  printf("%d %d\n", lookalike[0], OPAQUE(&behind_constant[0])[-1]);
}
