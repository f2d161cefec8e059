// A library that the program opens at run time is signed with `--include`.
// RUN: %fresh
// RUN: clang -O2 -shared -fPIC %S/Inputs/shapes.S -Wl,-Bsymbolic -o libplug.so
// RUN: clang -O2 %s -o program
// RUN: env SIGN=--include=libplug.so run-signed program signed/libplug.so
// RUN: hauberk verify --key key signed | grep 'libplug.so: signed with this key'
//
// RUN: not --crash run-signed program ./libplug.so 2>&1 | grep '^hauberk:.*libplug'
// RUN: refused missing.so hauberk sign --libraries program --include missing.so -o out --key key
#include "testing.h"

#include <dlfcn.h>

int main(int count, char **arguments) {
  EXPECT(count == 2);
  void *library = dlopen(arguments[1], RTLD_NOW);
  EXPECT(library);
  int (*call)(void) = (int (*)(void))dlsym(library, "keeps_state");
  EXPECT(call && call());
  return 0;
}
