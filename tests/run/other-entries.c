// The 32-bit and x32 entries are refused.
// RUN: clang %s -o %t && diverted %t x32
// RUN: refused '39 of the x32 entry' hauberk run -- %t x32

// Some kernels have no 32-bit entry at all.
// RUN: if diverted %t; then refused '20 of the 32-bit entry' hauberk run -- %t; fi
#include "sites.h"

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1) {
    new_site(0)(0, 0, 0, __X32_SYSCALL_BIT | SYS_getpid, 0, 0);
  } else {
    enum { GETPID_32 = 20 };
    long result = GETPID_32;
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11");
    EXPECT(result == getpid());
  }
  marker();
}
