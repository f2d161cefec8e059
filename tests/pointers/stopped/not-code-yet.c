// A corrupt pointer is passed on while it points to no code. Then a library is
// loaded there.
// The emulator does not use a place again.
// REQUIRES: !qemu-user, glibc
// RUN: hauberk-cc -O2 -DLIBRARY -shared -fPIC %s -o %t.library
// RUN: HOSTED= CASES='stored held' each-level stops %t %s '-DPATH="%t.library"'
#include "intruder.h"

#include <dlfcn.h>

#ifndef PATH
#define PATH "library"
#endif

#ifdef LIBRARY
uintptr_t place(void) { return ADDRESS_OF(marker); }
#else
void (*configured)(void) = nothing, (*registered)(void);

NOINLINE void install(void (*function)(void)) { registered = function; }

NOINLINE void victim_stored(void) {
  dlopen(PATH, RTLD_NOW);
  registered();
}

NOINLINE void victim_held(void (*function)(void)) {
  dlopen(PATH, RTLD_NOW);
  function();
}

int main(int count, char **words) {
  void *library = dlopen(PATH, RTLD_NOW);
  uintptr_t later = ((uintptr_t (*)(void))dlsym(library, "place"))();
  dlclose(library);
  poke(&configured, later);
  if (words[count - 1][0] == 'h')
    victim_held(configured);
  install(configured);
  victim_stored();
  return 1;
}
#endif
