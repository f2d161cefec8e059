// No readable mapping holds a word of the key, after start-up and after lazy
// binding, which saves the registers. No descriptor is left open, and the page
// cannot be made writable.
// REQUIRES: !pauth
// RUN: hauberk-cc -O2 %s -o %t && %t
// RUN: hauberk-cc -O2 -Wl,-z,lazy %s -o %t && %t
// RUN: hauberk-cc -O2 -static %s -o %t && %t
// RUN: not %t control 2>&1 | grep memory_holds_key
#include "find_key.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  char line[PAGE];
  for (int file = 3; file < 16; ++file) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    EXPECT(readlink(path, line, sizeof line) < 0 ||
           strncmp(line, "/memfd:hauberk", 14) != 0);
  }
  EXPECT(mprotect((void *)key_anchor(), PAGE, PROT_WRITE) != 0);

  read_key();
  for (int i = 0; argc > 1 && i < KEY_BYTES; ++i)
    argv[1][i] = (char)~inverted[1][i];
  uint64_t slot = 0;
  tag_of_return(&slot);
  getppid();
  EXPECT(!memory_holds_key());

  FILE *maps = fopen("/proc/self/maps", "r");
  EXPECT(maps);
  int key_pages = 0;
  while (fgets(line, sizeof line, maps))
    key_pages += strstr(line, "xs ") != NULL;
  fclose(maps);
  EXPECT(key_pages == 2);
  return 0;
}
