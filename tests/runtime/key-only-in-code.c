// No readable mapping holds a word of the key, no descriptor is left open, and
// the page cannot be made writable. The key is read through /proc/self/mem,
// which is a known limit, and kept inverted.
// RUN: hauberk-cc -O2 %s -o %t && %t
// RUN: hauberk-cc -O2 -static %s -o %t && %t
// RUN: not %t control 2>&1 | grep holds_key
#include "key_page.h"
#include "testing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

enum { KEY_BYTES = 7, PAGE = 4096 }; // the eighth byte varies with the kind
static uint8_t inverted[2][KEY_BYTES];

static uint8_t code_byte(int memory, size_t at) {
  uint8_t byte = 0;
  EXPECT(pread(memory, &byte, 1, (off_t)(key_anchor() + at)) == 1);
  return byte;
}

static void read_key(void) {
  int memory = open("/proc/self/mem", O_RDONLY);
  size_t at = 0;
  for (int word = 0; word < 2; ++word, at += 10) {
    while (code_byte(memory, at) != 0x49 ||
           code_byte(memory, at + 1) != 0xba) // movabs to r10
      ++at;
    for (int i = 0; i < KEY_BYTES; ++i)
      inverted[word][i] = ~code_byte(memory, at + 2 + i);
  }
  close(memory);
}

static int holds_key(const volatile uint8_t *at, const uint8_t *end) {
  for (; at + KEY_BYTES <= end; ++at)
    for (int word = 0; word < 2; ++word)
      for (int i = 0; (at[i] ^ inverted[word][i]) == UINT8_MAX;)
        if (++i == KEY_BYTES)
          return 1;
  return 0;
}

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
  FILE *maps = fopen("/proc/self/maps", "r");
  EXPECT(maps);
  int key_pages = 0;
  while (fgets(line, sizeof line, maps)) {
    uint8_t *start, *end;
    char access[5];
    EXPECT(sscanf(line, "%p-%p %4s", (void **)&start, (void **)&end, access) ==
           3);
    key_pages += strcmp(access, "--xs") == 0;
    if (access[0] == 'r' && !strstr(line, "[vvar"))
      EXPECT(!holds_key(start, end));
  }
  fclose(maps);
  EXPECT(key_pages == 2);
  return 0;
}
