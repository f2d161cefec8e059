// A program's posix_memalign that is built on memalign is not called for spares.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t
#include "testing.h"

#include <errno.h>
#include <malloc.h>

enum { ROUNDS = 50, ALIGNMENT = 64 };
static volatile int calls;

int posix_memalign(void **block, size_t alignment, size_t size) {
  ++calls;
  *block = memalign(alignment, size);
  return *block ? 0 : ENOMEM;
}

int main(void) {
  for (int i = 0; i < ROUNDS; ++i) {
    void *volatile block = aligned_alloc(ALIGNMENT, ALIGNMENT);
    free(block);
  }
  return calls;
}
