// The heap half of zeroing everything. The linker's --wrap sends a program's
// own calls here, which are the calls that `zero` covers.

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

void *__real_realloc(void *, size_t);
int __real_posix_memalign(void **, size_t, size_t);

void *__wrap_malloc(size_t size) { return calloc(1, size); }

// Some programs, such as Lua, get all their memory from realloc.
void *__wrap_realloc(void *old, size_t size) {
  if (!old)
    return calloc(1, size);
  size_t kept = malloc_usable_size(old);
  char *block = __real_realloc(old, size);
  size_t usable = malloc_usable_size(block);
  if (usable > kept)
    memset(block + kept, 0, usable - kept);
  return block;
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
  int error = __real_posix_memalign(block, alignment, size);
  if (!error)
    memset(*block, 0, malloc_usable_size(*block));
  return error;
}

// operator new and operator new[]. No workload runs out of memory.
void *__wrap__Znwm(size_t size) {
  void *block = calloc(1, size);
  if (!block)
    abort();
  return block;
}

void *__wrap__Znam(size_t size) { return __wrap__Znwm(size); }
