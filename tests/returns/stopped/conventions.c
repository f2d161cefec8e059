// RUN: CASES="$(echo {0..7}{0,1} %if x86_64 %{ {8,9}{0,1} %})" each-level stops %t %s
#include "conventions.h"
#include "testing.h"

#define DEFINE(convention)                                                     \
  NOINLINE __attribute__((convention)) int victim_##convention(int call) {     \
    if (call)                                                                  \
      opaque_call();                                                           \
    *return_slot() = (void *)marker;                                           \
    return OPAQUE(1);                                                          \
  }
EACH_CONVENTION(DEFINE)

int main(int argc, char **argv) {
  const char *digits = argv[argc - 1];
  int number = '0';
#define CALL(convention)                                                       \
  if (digits[0] == number++)                                                   \
    victim_##convention(digits[1] - '0');
  EACH_CONVENTION(CALL)
  return 1;
}
