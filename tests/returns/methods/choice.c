// Each function gets the cheapest method that is enough for it.
// RUN: hauberk-cc -fhauberk=returns -O2 -fno-pic -S %s -o - | FileCheck %s --check-prefixes=CHECK,$PROCESSOR

void callee(void);
_Noreturn void abort(void), stop(void);

// CHECK-LABEL: {{^}}only_reads:
// CHECK-NOT: sp
// CHECK: ret
int only_reads(const int *p) { return *p; }

// CHECK-LABEL: {{^}}only_aborts:
// CHECK-NOT: __hauberk
void only_aborts(int *p) {
  *p = 1;
  abort();
}

// It commits for an unwinder, and has nowhere to check.
// CHECK-LABEL: {{^}}never_returns:
// CHECK: {{callq|bl}} __hauberk_spill
// CHECK-NOT: __hauberk_fill
// CHECK: .cfi_personality 27, __hauberk_personality.
void never_returns(void) {
  callee();
  stop();
}

// CHECK-LABEL: {{^}}leaf:
// x86_64: movq (%rsp), %r11
// x86_64-NEXT: movl $1, (%rdi)
// x86_64-NEXT: cmpq %r11, (%rsp)
// x86_64-NEXT: jne
// aarch64-NOT: x30
// CHECK-NOT: {{%r14|x27}}
void leaf(int *p) { *p = 1; }

// A call that neither comes back nor unwinds, and a tail call, leave it a leaf.
// CHECK-LABEL: {{^}}asserts_then_jumps:
// CHECK-NOT: {{%r14|x27}}
void asserts_then_jumps(int *p) {
  if (!p)
    abort();
  *p = 1;
  callee();
}

// Only the path that may throw commits.
// CHECK-LABEL: {{^}}sometimes_throws:
// CHECK-NOT: {{%r14|x27}}
// CHECK: ret
// CHECK: {{callq|bl}} __hauberk_spill
// CHECK-NOT: __hauberk_fill
void sometimes_throws(int *p) {
  if (!p)
    stop();
  *p = 1;
}

// However many such paths there are.
// CHECK-LABEL: {{^}}often_throws:
// CHECK-NOT: {{testq %r14|cbn?z x27}}
// CHECK: ret
#define TEST(N)                                                                \
  if (p[N]) {                                                                  \
    p[0] = N;                                                                  \
    callee();                                                                  \
    p[N] = 0;                                                                  \
    stop();                                                                    \
  }
#define FOUR(N) TEST(N) TEST((N) + 1) TEST((N) + 2) TEST((N) + 3)
void often_throws(volatile int *p) {
  FOUR(1) FOUR(5) FOUR(9) FOUR(13) FOUR(17) *p = 1;
}

// CHECK-LABEL: {{^}}sometimes_calls:
// CHECK-NOT: {{testq %r14|cbn?z x27}}
// CHECK: {{cmpl \$0, \(%rdi\)|ldr w.*, \[x0\]}}
// CHECK: {{testq %r14|cbn?z x27}}
// CHECK: {{callq|bl}} callee
// CHECK: {{cmpq %r15,|cmp x.*, x28}}
void sometimes_calls(int *p) {
  if (*p)
    callee();
  *p = 1;
}

// However many calls there are, it commits once and checks once.
// CHECK-LABEL: {{^}}always_calls:
// CHECK: {{callq|bl}} __hauberk_spill
// CHECK-NOT: __hauberk_spill
// CHECK: {{callq|bl}} __hauberk_fill
// CHECK-NOT: {{__hauberk_(spill|fill)}}
// CHECK: .Lfunc_end
void always_calls(int *p) {
  do
    callee();
  while (*p);
  callee();
  *p = 1;
}

// Error paths that end in one call commit in one place.
// CHECK-LABEL: {{^}}shared_error_path:
// CHECK: {{callq|bl}} __hauberk_spill
// CHECK-NOT: __hauberk_spill
// CHECK: {{callq|bl}} __hauberk_fill
// CHECK-NOT: {{__hauberk_(spill|fill)}}
// CHECK: .Lfunc_end
int shared_error_path(volatile int *p) {
  if (p[0])
    p[1] = 1;
  else if (p[2])
    p[3] = p[4];
  else
    return 0;
  callee();
  return p[5];
}

// Only a tag ties a variable frame to its place, so it does not try the window.
// CHECK-LABEL: {{^}}variable:
// CHECK-NOT: {{testq %r14|cbn?z x27}}
// x86_64: callq __hauberk_spill_frame
// x86_64: callq __hauberk_fill_frame
// aarch64: bl __hauberk_spill
// aarch64: mov x28, x15
// aarch64: bl __hauberk_fill
void variable(int size) {
  volatile char array[size];
  callee();
  array[0] = 1;
}

// Nor does an interpreter, whose callees then start with an empty one.
// CHECK-LABEL: {{^}}interprets:
// CHECK-NOT: {{testq %r14|cbn?z x27}}
// CHECK: .Lfunc_end
#define STEP p[1] += p[2] * p[3], callee();
#define FOURFOLD(code) code code code code
void interprets(volatile int *p) {
  do {
    FOURFOLD(FOURFOLD(FOURFOLD(FOURFOLD(STEP))))
  } while (*p);
}
