// Each mapping of the key is marked to be left out of core files, in a library
// too. The rest of the code is not.
// RUN: hauberk-cc -O2 -shared -fPIC %inputs/overwrite.c -o %t.so
// RUN: hauberk-cc -O2 %s -o %t && LD_PRELOAD=%t.so %t
// REQUIRES: !qemu-user
#include "testing.h"

#include <string.h>

int main(void) {
  FILE *maps = fopen("/proc/self/smaps", "r");
  EXPECT(maps);
  int key_pages = 0, is_key = 0, is_code = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);) {
    is_key |= strstr(line, "xs ") != NULL;
    is_code |= strstr(line, " r-xp ") && strchr(line, '/');
    if (strncmp(line, "VmFlags:", 8) != 0)
      continue;
    EXPECT(!(is_key || is_code) || is_key == (strstr(line, " dd") != NULL));
    key_pages += is_key;
    is_key = is_code = 0;
  }
  fclose(maps);
  EXPECT(key_pages == 3);
  return 0;
}
