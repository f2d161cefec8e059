// The table's entry for an impossible case leads to no other block, where the
// audit would find a path that does not exist.
// RUN: for seed in 1 2 3 4 5 6; do \
// RUN:   %diversify -O2 -fhauberk-seed=$seed -S %s -o - | grep -E 'ud2|brk' || exit; \
// RUN: done
// RUN: clang -O2 -S %s -o - | not grep -E 'ud2|brk'
void zero(void), one(void), three(void), four(void), five(void), other(int);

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
// On arm64 a switch gets a table only with these.
#define CASE(n)                                                                \
  case n:                                                                      \
    other(n), other(0);                                                        \
    break
    CASE(6);
    CASE(7);
    CASE(8);
    CASE(9);
    CASE(10);
    CASE(11);
    CASE(12);
    CASE(13);
    CASE(14);
  default:
    __builtin_unreachable();
  }
}
