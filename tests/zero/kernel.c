// Code for the kernel has no libc, routines or records, and its totals can be asked for.
// Only x86-64 has this code model.
// REQUIRES: x86_64
// RUN: hauberk-cc -fhauberk=zero -O2 -fno-pic -mcmodel=kernel -c %s -o %t.o -Rpass-analysis=hauberk-zero 2>&1 \
// RUN:   | FileCheck %s --check-prefix=KERNEL
// RUN: llvm-readelf -Ss %t.o | not grep -i hauberk
// RUN: hauberk-cc -fhauberk=zero -O2 -c %s -o %t.o -Rpass-analysis=hauberk-zero 2>&1 \
// RUN:   | FileCheck %s --check-prefix=USER
// KERNEL: in all, zeroed 2 of 3 stack objects, and 0 heap blocks
// USER: in all, zeroed 1 of 3 stack objects, and 1 heap blocks

void *malloc(unsigned long size);
int pipe(int *ends);
void keep(const void *anything);

int example(void) {
  int ends[2];
  long written[2] = {1, 2}, unwritten[2];
  keep(written);
  keep(unwritten);
  keep(malloc(sizeof(long)));
  return pipe(ends) == -1 ? 0 : ends[1];
}
