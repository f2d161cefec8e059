// musl keeps the function of `atexit` in a `void *`, which has no tag. Here it
// goes into the slot for a function, which ignores the argument that it gets.
#include <stdlib.h>

__attribute__((unused)) static int untyped_atexit(void (*)(void));
#define atexit untyped_atexit
#include "../atexit.c"
#undef atexit

int atexit(void (*function)(void)) {
  return __cxa_atexit((void (*)(void *))function, NULL, NULL);
}
