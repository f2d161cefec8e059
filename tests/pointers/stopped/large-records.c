// Each pointer of a large record is checked when the record is passed, and no copy mends one.
// RUN: for level in -O0 -O2 '-O2 -flto'; do \
// RUN:   hauberk-cc $level %s -o %t && hauberk-cc $level -fhauberk=none %s -o %t.plain && \
// RUN:   for case in {f,c}{a,r,=,u}; do diverted %t.plain $case && stopped %t $case || exit 1; done || exit 1; done
// RUN: stopped %t fa | grep wide.last
// RUN: hosted %t hauberk-cc -O2 %s
// RUN: for case in {f,c}{a,r,=,u}; do stopped %t $case || exit; done
#include "intruder.h"
#include "large.h"

handler other = evil;
union packed_or_not bad;
struct grid copy;

NOINLINE int call(const struct grid *table) {
  return table->head.last(0) + table->LAST(0);
}
NOINLINE int take(struct grid table) { return call(&table); }
NOINLINE int take_union(union packed_or_not value) { return call(&value.grid); }
NOINLINE struct grid give(void) { return bad.grid; }

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  bad.grid.head.last = bad.grid.LAST = one;
  corrupt('o', argv[1][0] == 'f' ? &bad.grid.head.last : &bad.grid.LAST,
          &other);
  switch (argv[1][1]) {
  case 'a':
    return take(bad.grid);
  case 'u':
    return take_union(bad);
  case 'r':
    copy = give();
    break;
  default:
    copy = bad.grid;
  }
  return call(&copy);
}
