// A tail call stays one: otherwise these calls would overflow the stack.
// RUN: hauberk-cc -O2 -fhauberk=light -fstack-protector-all %s -o %t && %t
// RUN: hauberk-cc -O2 -fhauberk=max -fstack-protector-all %s -o %t && %t
// RUN: guards %s -O2 -fhauberk=light -fstack-protector-all | grep -c -x -E '(even|odd): cookie' | grep -x 2
#include "testing.h"

int odd(unsigned n);
NOINLINE int even(unsigned n) { return n ? odd(n - 1) : 1; }
NOINLINE int odd(unsigned n) { return n ? even(n - 1) : 0; }

int main(void) { return even(OPAQUE(10000001)); }
