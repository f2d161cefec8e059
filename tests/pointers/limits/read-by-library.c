// Limit: libc does not check the pointers in what it is given.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "intruder.h"

#include <signal.h>

void (*other)(void) = marker;

int main(void) {
  struct sigaction action = {.sa_handler = SIG_IGN};
  corrupt('o', &action.sa_handler, &other);
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  raise(SIGUSR1);
  return 1;
}
