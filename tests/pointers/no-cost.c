// What needs no check has none.
// RUN: hauberk-cc -fhauberk=pointers -O2 -S %s -o - | FileCheck %s
#include "handlers.h"

#include <string.h>

// CHECK-LABEL: {{^}}only_compares:
// CHECK-NOT: __hauberk
int only_compares(struct small *object) { return object->run == one; }

// CHECK-LABEL: {{^}}only_registers:
// CHECK-NOT: __hauberk
int only_registers(handler run) {
  struct small local = {1, run}, copy = local;
  return copy.run(0);
}

// CHECK-LABEL: {{^}}only_data:
// CHECK-NOT: __hauberk
long only_data(const void *bytes) {
  long word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// CHECK-LABEL: {{^}}known_constant:
// CHECK-NOT: __hauberk
extern const struct small constant;
int known_constant(void) { return constant.run(0); }

// CHECK-LABEL: {{^}}one_check:
// CHECK: {{movq 8\(%r.*\), %rax|ldr x12, \[x.*, #8\]}}
// CHECK: {{callq|bl}} __hauberk_check
// CHECK-NOT: {{\(%r|\[x|__hauberk_check|cmp}}
// CHECK: {{jmpq \*%rax|br x}}
int one_check(struct small *object) { return object->run(0); }

// CHECK-LABEL: {{^}}only_where_called:
// CHECK: {{je|jne|cbn?z|b\.(eq|ne)}}
// CHECK: {{callq|bl}} __hauberk_check
// CHECK-NOT: {{__hauberk_fail_pointer|cmp}}
// CHECK: {{jmpq \*%rax|br x}}
int only_where_called(struct small *object, int is_wanted) {
  handler run = object->run;
  return run && is_wanted ? run(0) : 0;
}

// CHECK-LABEL: {{^}}one_call_for_a_copy:
// CHECK-NOT: {{callq|bl }}
// CHECK: {{callq|bl}} __hauberk_copy
// CHECK-NOT: {{callq|bl }}
// CHECK: .Lfunc_end
void one_call_for_a_copy(struct small *to, struct small *from) { *to = *from; }
