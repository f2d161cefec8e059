// SPDX-License-Identifier: GPL-2.0
// Reads each of the test module's leaks, and prints how many of its bytes are
// stale, and how many were written for it.

#include "guest.h"
#include <dirent.h>

enum { STALE = 'Z', FRESH = 'k', LEAK_SIZE = 256, TRIES = 5 };

static int count(const char *bytes, ssize_t size, char wanted) {
  int found = 0;
  while (size--)
    found += bytes[size] == wanted;
  return found;
}

// An interrupt may use the soiled memory first, so the worst try counts.
static void try_leak(const char *name) {
  int file = open_or_fail(name, O_RDONLY), stale = -1, fresh = 0;
  for (int i = 0; i < TRIES; i++) {
    char bytes[LEAK_SIZE];
    ssize_t size = pread(file, bytes, sizeof bytes, 0);
    NEED(size > 0);
    if (count(bytes, size, STALE) > stale) {
      stale = count(bytes, size, STALE);
      fresh = count(bytes, size, FRESH);
    }
  }
  printf("%s.stale %d\n%s.fresh %d\n", name, stale, name, fresh);
  close(file);
}

int main(void) {
  NEED(!chdir(TEST_FILE("leaks")));
  DIR *folder = opendir(".");
  NEED(folder);
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_type == DT_REG)
      try_leak(entry->d_name);
  return closedir(folder);
}
