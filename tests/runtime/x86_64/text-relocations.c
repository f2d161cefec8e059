// The resolver starts the runtime while the loader has the code writable.
// REQUIRES: ospke
// RUN: hauberk-cc -O2 -Wl,-z,notext %s -o %t && %t
#include "testing.h"

__asm__(".pushsection .text; .quad main; .popsection");

static void (*resolve(void))(void) {
  __asm__ volatile("nop");
  return nothing;
}
void resolved(void) __attribute__((ifunc("resolve")));

extern const char __hauberk_key_page[];

int main(void) {
  int ends[2];
  resolved();
  EXPECT(pipe(ends) == 0);
  EXPECT(write(ends[1], (const void *)main, 1) == 1);
  EXPECT(write(ends[1], __hauberk_key_page, 1) == -1);
  return 0;
}
