// A thread ends by unwinding. A C program does not link the unwinder: glibc loads
// it then. The corrupt address leads it to the personality routine of a decoy.
// REQUIRES: glibc
// RUN: env CASES='exit cancel' NO_AUDIT=1 each-level stops %t %s
// RUN: for linker in bfd gold lld; do \
// RUN:   hauberk-cc -O2 -fuse-ld=$linker %s -o %t && stopped %t cancel || exit; \
// RUN:   llvm-readelf --dynamic %t | FileCheck %s || exit; \
// RUN: done
// RUN: hauberk-cc -O2 -static %s -o %t && stopped %t cancel
// CHECK-NOT: libgcc_s
// CHECK: NEEDED{{.*}}libc.so
// CHECK-NOT: libgcc_s
#include "testing.h"

#include <pthread.h>
#include <string.h>

__attribute__((visibility("hidden"))) NOINLINE void decoy_personality(void) {
  marker();
}

__attribute__((naked, noinline)) static void decoy(void) {
  __asm__(".cfi_personality 0x1b, decoy_personality; nop;" ASM_TRAP);
}

NOINLINE void *victim(void *how) {
  if (strcmp(how, "exit") == 0) {
    *return_slot() = (char *)decoy + NOP_SIZE;
    pthread_exit(NULL);
  }
  pthread_cancel(pthread_self());
  *return_slot() = (char *)decoy + NOP_SIZE;
  for (;;)
    pause();
}

// glibc stops unwinding at the frame that started the thread.
static void *run(void *how) {
  OPAQUE (&victim)(how);
  _exit(1);
}

int main(int argc, char **argv) {
  pthread_t thread;
  EXPECT(argc == 2 && pthread_create(&thread, NULL, run, argv[1]) == 0);
  pthread_join(thread, NULL);
  return 1;
}
