// Limit: a tag stays valid for its slot, so an earlier frame at the same address
// can be put back.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "transplant.h"

int main(void) { return transplant(OPAQUE(0)); }
