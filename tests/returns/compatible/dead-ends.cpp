// Calls that never return lead into a library, of which the audit sees nothing.
// A trap follows each, so the proofs need not take its word.
// RUN: hauberk-c++ -O2 -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: each-level runs %t %s %t.so
// RUN: hauberk-c++ -O2 -S %s -o - | FileCheck %s
// RUN: hauberk-c++ -O2 -fhauberk=cookies -S %s -o - | FileCheck %s
#include "testing.h"

extern "C" [[noreturn]] void give_up(int Reason);

#ifdef LIBRARY
void give_up(int Reason) { throw Reason; }
#else
namespace {
struct Guard {
  ~Guard() { opaque_call(); }
};
} // namespace

// The second call has a handler, and so ends its block.
// CHECK-LABEL: {{^}}guarded:
// CHECK-COUNT-2: give_up{{(@PLT)?([[:space:]]+(\.L|#|//|nopl|movn? xzr).*)*[[:space:]]+(ud2|brk)}}
// CHECK-LABEL: {{^}}main:
extern "C" NOINLINE int guarded(int Value) {
  if (Value == -1)
    give_up(1);
  Guard Cleanup;
  if (Value < 0)
    give_up(Value);
  return Value;
}

int main(int Count, char **) {
  EXPECT(guarded(Count) == Count);
  try {
    return guarded(-Count);
  } catch (int Reason) {
    return Reason + Count;
  }
}
#endif
