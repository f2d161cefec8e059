// A wrapper of malloc that has no malloc_usable_size must be rebuilt for realloc's new tail to be zeroed.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 %s -o %t
// RUN: hauberk-cc -O2 -DWRAPPER -shared -fPIC %s -o %t.so && preloaded %t.so %t | grep -x 'tail 0'
// RUN: hauberk-cc -O2 -DWRAPPER -shared -fPIC -fhauberk=none %s -o %t.so && preloaded %t.so %t | grep -x 'tail 65'
#include "testing.h"

#include <malloc.h>

#ifdef WRAPPER
void *libc_malloc(size_t) __asm__("__libc_malloc");
void *libc_realloc(void *, size_t) __asm__("__libc_realloc");
void libc_free(void *) __asm__("__libc_free");

void *malloc(size_t size) { return libc_malloc(size); }
void *realloc(void *block, size_t size) { return libc_realloc(block, size); }
void free(void *block) { libc_free(block); }
#else
int main(void) {
  mallopt(M_PERTURB, ~'A');
  char *block = OPAQUE(malloc(2000)), *neighbour = OPAQUE(malloc(2000));
  block = OPAQUE(realloc(block, 5000));
  printf("tail %d\n", block[4000]);
  free(neighbour);
  free(block);
}
#endif
