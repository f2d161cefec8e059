// A missing tag is no tag, even though the pointer itself is unchanged.
// RUN: hauberk-cc -O2 %s -o %t && stopped %t | FileCheck %s
// RUN: hosted %t hauberk-cc -O2 %s && stopped %t
// RUN: clang -O2 %s -o %t.plain && diverted %t.plain
// CHECK: hauberk: corrupt function pointer small.run in main at {{.*}}; if the program is correct, a run with -fhauberk-recover drafts an ignore list
#include "handlers.h"
#include "intruder.h"

struct small object;

int main(void) {
  object.run = evil;
  erase_tag(&object.run);
  return object.run(0);
}
