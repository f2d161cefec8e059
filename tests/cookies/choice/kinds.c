// Which locals are buffers, at each level.
// RUN: for level in -O0 -O2; do \
// RUN:   guards %s $level -fhauberk=cookies | FileCheck %s -DOTHER=nothing && \
// RUN:   guards %s $level -fhauberk=light | FileCheck %s -DOTHER=canary && \
// RUN:   guards %s $level -fhauberk=cookies -fstack-protector-strong | FileCheck %s -DOTHER=canary && \
// RUN:   guards %s $level -fhauberk=cookies -fhauberk-cookies=strict | FileCheck %s -DOTHER=cookie && \
// RUN:   guards %s $level -fhauberk=max -fno-hauberk=diversify | FileCheck %s -DOTHER=cookie && \
// RUN:   guards %s $level -fhauberk=max -fno-hauberk=diversify -fhauberk-cookies=buffers | FileCheck %s -DOTHER=canary || exit; \
// RUN: done
void use(void *);
#define WITH(name, ...)                                                        \
  void name(void) {                                                            \
    __VA_ARGS__;                                                               \
    use((void *)&local);                                                       \
  }
typedef int four __attribute__((vector_size(16)));

// clang-format off
WITH(five_bytes, char local[5])                         // CHECK: five_bytes: cookie
WITH(three_shorts, short local[3])                      // CHECK: three_shorts: cookie
WITH(rows, char local[2][4])                            // CHECK: rows: cookie
WITH(vector, four local)                                // CHECK: vector: cookie
WITH(plain, struct { int a, b, c; } local)              // CHECK: plain: cookie
WITH(holder, struct { void *p; char text[5]; } local)   // CHECK: holder: cookie
WITH(pairs, struct { void *p; long n; } local[3])       // CHECK: pairs: cookie
WITH(wide_union, union { void *p[2]; char c; } local)   // CHECK: wide_union: cookie

WITH(four_bytes, char local[4])                         // CHECK: four_bytes: [[OTHER]]
WITH(two_longs, long local[2])                          // CHECK: two_longs: [[OTHER]]
WITH(pointers, char *local[20])                         // CHECK: pointers: [[OTHER]]
WITH(small, struct { int a, b; } local)                 // CHECK: small: [[OTHER]]
WITH(with_pointer, struct { void *p; long n; } local)   // CHECK: with_pointer: [[OTHER]]
WITH(scalar, long local)                                // CHECK: scalar: [[OTHER]]
