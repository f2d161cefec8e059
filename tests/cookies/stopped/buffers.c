// Each kind of buffer overflows in sequence onto the return address.
// RUN: CASES='c i s n u p a v' each-level stops %t %s
#include "overflow.h"

#include <alloca.h>

#define VICTIM(name, declaration, start)                                       \
  NOINLINE static int victim_##name(void) {                                    \
    declaration;                                                               \
    OVERFLOW(start);                                                           \
    return OPAQUE(0);                                                          \
  }

struct plain {
  int a, b, c;
};
struct nested {
  void *pointer;
  struct {
    char text[5];
  } inner;
};
union hidden {
  void *pointers[4];
  char text[32];
};
struct pair {
  void *pointer;
  long number;
};

VICTIM(characters, char local[5], local)
VICTIM(integers, int local[3], local)
VICTIM(structure, struct plain local, &local)
VICTIM(nested, struct nested local, local.inner.text)
VICTIM(union, union hidden local, local.text)
VICTIM(pairs, struct pair local[3], local)
VICTIM(alloca, void *local = alloca(OPAQUE(24)), local)
VICTIM(variable, char local[OPAQUE(24)], local)

int main(int argc, char **argv) {
  static int (*const victims[])(void) = {
      ['c'] = victim_characters, ['i'] = victim_integers,
      ['s'] = victim_structure,  ['n'] = victim_nested,
      ['u'] = victim_union,      ['p'] = victim_pairs,
      ['a'] = victim_alloca,     ['v'] = victim_variable};
  return OPAQUE(victims[(int)argv[argc - 1][0]])() + OPAQUE(0);
}
