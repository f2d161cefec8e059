// When optimised, each function gets the method that it is named for.

#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))

KEPT _Noreturn void no_return(void) { abort(); }

KEPT int no_write(int number) { return number + 1; }

KEPT void in_register(int *out, int number) { *out = number; }

KEPT int lazy(const char *text) { return text ? puts(text) + 1 : 0; }

KEPT int mac(const char *text) { return puts(text) + 1; }

int main(int argc, char **argv) {
  int number = 0;
  in_register(&number, no_write(argc));
  if (number + lazy(argv[argc]) + mac("ran") < 0)
    no_return();
  return 0;
}
