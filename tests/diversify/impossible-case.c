// The table's entry for an impossible case leads to no other block, where the
// audit would find a path that does not exist.
// RUN: for seed in 1 2 3 4 5 6; do \
// RUN:   %diversify -O2 -fhauberk-seed=$seed -S %s -o - | grep ud2 || exit; \
// RUN: done
// RUN: clang -O2 -S %s -o - | not grep ud2
void zero(void), one(void), three(void), four(void), five(void);

void choose(int which) {
  switch (which) {
  case 0:
    zero();
    break;
  case 1:
    one();
    break;
  case 3:
    three();
    break;
  case 4:
    four();
    break;
  case 5:
    five();
    break;
  default:
    __builtin_unreachable();
  }
}
