// Looks for the key. It is read through /proc/self/mem, and kept inverted so that
// the search does not find itself.
#ifndef FIND_KEY_H
#define FIND_KEY_H

#include "key_page.h"
#include "testing.h"

#include <fcntl.h>
#include <string.h>

enum { KEY_BYTES = 7, PAGE = 4096 }; // the eighth byte varies with the kind
// Its words. For a hidden key, one more is its address as the routines hold it.
static uint8_t inverted[KEY_WORDS + 1][KEY_BYTES];
static const uint8_t *hiding_place;
static int own_memory;

static inline uint8_t code_byte(uint64_t at) {
  uint8_t byte = 0;
  EXPECT(pread(own_memory, &byte, 1, (off_t)(key_anchor() + at)) == 1);
  return byte;
}

#ifdef __aarch64__
// Only the AES form has one.
static inline void read_key(void) {
  EXPECT(!uses_pacga());
  own_memory = open("/proc/self/mem", O_RDONLY);
  for (int word = 0; word < KEY_WORDS; ++word)
    for (int i = 0; i < KEY_BYTES; ++i)
      inverted[word][i] = ~key_byte(word, i, code_byte);
  close(own_memory);
}
#else
static inline void read_key(void) {
  own_memory = open("/proc/self/mem", O_RDONLY);
  uint8_t start[8] = {0};
  for (size_t i = 0; i < 5; ++i)
    start[i] = code_byte(AT_MAC_POINTER + i);
  hiding_place = loads_hidden_key(start) ? hidden_page() : NULL;
  const volatile uint8_t *hidden = hiding_place;
  for (int word = 0; word < KEY_WORDS; ++word) {
    uint64_t at =
        hidden ? place_in_hidden_page(word) : place_in_code(word, code_byte);
    for (int i = 0; i < KEY_BYTES; ++i)
      inverted[word][i] = ~(hidden ? hidden[at + i] : code_byte(at + i));
  }
  enum { ROTATION = 44 };
  uint64_t rotated = __builtin_rotateright64(
      OPAQUE(~((uintptr_t)hiding_place + BASE_MARK)), ROTATION);
  memcpy(inverted[KEY_WORDS], &rotated, KEY_BYTES);
  close(own_memory);
}
#endif

static inline int holds_key(const volatile void *start, size_t size,
                            size_t step) {
  const volatile uint8_t *bytes = start;
  for (size_t at = 0; at + KEY_BYTES <= size; at += step)
    for (int word = 0; word < KEY_WORDS + !!hiding_place; ++word)
      for (int i = 0; (bytes[at + i] ^ inverted[word][i]) == UINT8_MAX;)
        if (++i == KEY_BYTES)
          return 1;
  return 0;
}

// A protection key can deny what the list of mappings allows. So can a guard
// region, which newer glibc puts inside the mapping of a thread's stack.
static inline int is_readable(const void *address) {
  int ends[2];
  EXPECT(pipe(ends) == 0);
  int readable = write(ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return readable;
}

// Apart from the page of a hidden key.
static inline int memory_holds_key(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  EXPECT(maps);
  int found = 0;
  for (char line[PAGE]; fgets(line, sizeof line, maps);) {
    uint8_t *start, *end;
    char access[5];
    EXPECT(sscanf(line, "%p-%p %4s", (void **)&start, (void **)&end, access) ==
           3);
    if (access[0] != 'r' || strstr(line, "[vvar") || start == hiding_place)
      continue;
    for (uint8_t *page = start; page <= end; page += PAGE)
      if (page == end || !is_readable(page)) {
        found |= holds_key(start, page - start, 1);
        start = page + PAGE;
      }
  }
  fclose(maps);
  return found;
}

#endif
