// FORTIFY still knows the size of a block.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t 1234567
// RUN: not --crash %t 12345678 2>&1 | grep 'buffer overflow detected'
#include "testing.h"

#include <string.h>

int main(int argc, char **argv) {
  char *block = malloc(8);
  EXPECT(block && argc == 2);
  memcpy(block, argv[1], strlen(argv[1]) + 1);
  puts(block);
  free(block);
}
