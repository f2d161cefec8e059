// Limit: a foreign site takes the entry of any unhardened function.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "intruder.h"

#include <signal.h>

static void ignore(int number) { (void)number; }

int main(void) {
  struct sigaction action = {.sa_handler = ignore};
  corrupt('l', &action.sa_handler, &action.sa_handler);
  action.sa_handler(0);
  return 1;
}
