// musl leaves the RELRO of a static program writable. A hardened one protects it
// before its first constructor.
// RUN: for link in -static -static-pie; do \
// RUN:   clang -O2 -fPIE $link -Wl,-z,relro,-z,now %s -o %t && diverted %t || exit; \
// RUN:   for preset in light default; do for linker in bfd lld; do \
// RUN:     hauberk-cc -O2 -fhauberk=$preset -fuse-ld=$linker $link %s -o %t && %t | grep -x read-only || exit; \
// RUN:   done; done; done
#include "testing.h"

#include <signal.h>

__attribute__((section(".data.rel.ro"))) static void (*const table[])(void) = {
    nothing};

static void faulted(int number) {
  static const char text[] = "read-only\n";
  _exit(write(STDOUT_FILENO, text, sizeof text - 1) < 0 || number != SIGSEGV);
}

__attribute__((constructor(101))) static void overwrite(void) {
  signal(SIGSEGV, faulted);
  *(volatile uintptr_t *)OPAQUE((void *)table) = (uintptr_t)marker;
}

int main(void) {
  (*(void (*volatile *)(void))OPAQUE((void *)table))();
  return 1;
}
