// Prints a cost that depends only on how it was compiled.

#include <stdio.h>

#ifndef COST
#ifdef __HAUBERK_RETURNS__
#define COST 150
#else
#define COST 100
#endif
#endif

int main(void) {
  printf("cost: %d\n", COST);
  return 0;
}
