// A remark names the allocation, its unsafe bytes and fields, and the way to the sink. Lint shows
// likely leaks first, and only they count as findings.
// RUN: hauberk-cc -O0 -c %s -o %t.o -Rpass=hauberk-zero 2>&1 | FileCheck %s
// RUN: hauberk-cc -O2 -c %s -o %t.o -Rpass=hauberk-zero 2>&1 | FileCheck %s
//
// Asking for remarks changes no code.
// RUN: hauberk-cc -O2 -c %s -o %t.quiet.o && cmp %t.o %t.quiet.o
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo '[{"directory": "%t", "file": "%s", "command": "cc -O2 -c %s"}]' > compile_commands.json
// RUN: not hauberk lint | FileCheck %s --check-prefix=LINT --implicit-check-not=explanations.c
// RUN: not hauberk lint --format json | FileCheck %s --check-prefix=JSON
// RUN: sed -i 's/-O2/-DNO_LEAKS/' compile_commands.json
// RUN: hauberk lint 2>&1 | FileCheck %s --check-prefix=CLEAN

#include <stdlib.h>
#include <unistd.h>

struct reply {
  char kind;
  struct {
    int id, flags;
  } head;
};

void unknown(char *text);

void not_proved(int rounds) {
  for (int round = 0; round < rounds; round++) {
    // CHECK-DAG: [[#@LINE+1]]:5: remark: zeroed 'line': bytes 0-4095 may be unwritten when passed to unknown, which cannot be followed, at {{.*}}:[[#@LINE+2]] [
    char line[4096];
    unknown(line);
  }
}

#ifndef NO_LEAKS
static long transmit(const void *data, size_t size) {
  return write(1, data, size);
}

long from_stack(void) {
  // CHECK-DAG: [[#@LINE+1]]:3: remark: zeroed 'r': bytes 1-3, 8-11 (padding after 'kind', 'head.flags') may be unwritten when passed to transmit at {{.*}}:[[#@LINE+4]], then sent by write at {{.*}}:[[#@LINE-4]]; this is likely a leak
  struct reply r;
  r.kind = 1;
  r.head.id = 2;
  return transmit(&r, sizeof r);
}

void from_heap(void) {
  // CHECK-DAG: [[#@LINE+1]]:21: remark: zeroed the block from malloc: bytes 0-3 ('kind', padding after 'kind') may be
  struct reply *r = malloc(sizeof *r);
  r->head.id = r->head.flags = 2;
  transmit(r, sizeof *r);
  free(r);
}
#endif

// LINT: explanations.c:{{.*}} warning: 'r': bytes 1-3, 8-11 {{.*}}; matters in a build without zero [leak]
// LINT: explanations.c:{{.*}} note: clear the object first
// LINT: explanations.c:{{.*}} warning: the block from malloc: bytes 0-3 {{.*}} [leak]
// LINT: explanations.c:{{.*}} note: clear the object first
// LINT: explanations.c:{{.*}} remark: 'line': bytes 0-4095 {{.*}} [unproved]
// LINT: explanations.c:{{.*}} remark: 'line': 4096 bytes are zeroed in each round of a loop [zeroed-in-loop]
// LINT: explanations.c:{{.*}} note: move it out of the loop

// JSON: "id": "leak"
// JSON: "matters": "without-zero"
// JSON: "id": "unproved"
// JSON: "matters": "for-speed"

// CLEAN: findings: 0; of those, mattering by default: 0; remarks: 2
