// Which allocations each policy zeroes.
// RUN: hauberk-cc -O0 -c %s -o %t.o -Rpass=hauberk-zero 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=LEAKS,READS --implicit-check-not=remark:
// RUN: hauberk-cc -O2 -c %s -o %t.o -Rpass=hauberk-zero -fhauberk-zero=leaks 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=LEAKS --implicit-check-not=remark:
// RUN: hauberk-cc -O0 -c %s -o %t.o -Rpass=hauberk-zero -fhauberk-zero=all 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=LEAKS,READS,ALL --implicit-check-not=remark:
// RUN: not hauberk-cc -c %s -o %t.o -fhauberk-zero=leak 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: unknown policy in '-fhauberk-zero=leak'; choose from reads, leaks, all

#include <string.h>

void signal_event(void);
void send_number(int number);

__attribute__((noinline)) static int twice(int number) { return 2 * number; }

void computes_and_sends(int index) {
  // LEAKS: remark: zeroed 'computed'
  int computed[8];
  computed[0] = 1;
  send_number(twice(computed[index]) + 1);
}

void encodes(int index) {
  // LEAKS: remark: zeroed 'encoded'
  unsigned char encoded[8];
  encoded[0] = 1;
  send_number("0123456789abcdef"[encoded[index] >> 4]);
}

void only_branches(int index) {
  // READS: remark: zeroed 'tested'
  int tested[8];
  tested[0] = 1;
  if (twice(tested[index]) > 4)
    signal_event();
}

void writes_first(int index) {
  // ALL: remark: zeroed 'whole'
  int whole[8];
  memset(whole, index, sizeof whole);
  send_number(whole[index]);
}
