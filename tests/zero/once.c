// A variable that has no lifetime of its own, but is always declared before it is used, is not
// zeroed on entry as well.
// RUN: hauberk-cc -O2 -fhauberk=zero -S -emit-llvm %s -o - | FileCheck %s

void use(char *data);

// CHECK-LABEL: define {{.*}} @after_label
// CHECK-NOT: @llvm.memset
// CHECK: br i1
// CHECK: call void @llvm.memset
// CHECK-NEXT: call void @use
// CHECK-NOT: call void @llvm.memset
void after_label(volatile int *wanted) {
again:
  if (!*wanted)
    return;
  char data[512];
  use(data);
  goto again;
}
