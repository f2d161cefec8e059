// Not stopped: a tag that was read from a signal's frame or from the signed
// file, and is used for its own call at the same offset in another page.
// REQUIRES: namespaces
// RUN: clang -O1 %s -o %t
// RUN: diverted hauberk run -- %t frame
// RUN: diverted hauberk run -- %t file
// RUN: refused kill hauberk run -- %t none

// With whole addresses bound, it is stopped.
// RUN: refused kill hauberk run --bind-addresses -- %t frame
// RUN: refused kill hauberk run --bind-addresses -- %t file
#include "sites.h"

SIGNALLING_SITE(site)

// The immediate of the last `movabs …, %r9` before the site, in its file.
static long tag_in_file(unsigned long site) {
  FILE *maps = fopen("/proc/self/maps", "r");
  EXPECT(maps);
  char line[PAGE], *rest;
  unsigned long start;
  do {
    EXPECT(fgets(line, sizeof line, maps));
    start = strtoul(line, &rest, 16);
  } while (site >= strtoul(rest + 1, &rest, 16));
  long offset = (long)(strtoul(rest + sizeof " --xp", NULL, 16) + site - start);

  unsigned char stub[64];
  FILE *file = fopen("/proc/self/exe", "r");
  EXPECT(file);
  EXPECT(pread(fileno(file), stub, sizeof stub, offset - (long)sizeof stub) ==
         sizeof stub);
  EXPECT(fclose(maps) == 0 && fclose(file) == 0);
  long tag = 0;
  for (size_t at = 0; at + 2 + sizeof tag <= sizeof stub; at++)
    if (memcmp(stub + at, "\x49\xb9", 2) == 0)
      memcpy(&tag, stub + at + 2, sizeof tag);
  return tag;
}

int main(int argc, char **argv) {
  EXPECT(argc == 2 && site() == 0);
  long tag = 0;
  if (strcmp(argv[1], "frame") == 0)
    tag = seen[REG_R9];
  if (strcmp(argv[1], "file") == 0)
    tag = tag_in_file(seen[REG_RIP]);
  EXPECT(new_site(seen[REG_RIP])(getpid(), SIGUSR1, 0, SYS_kill, 0, tag) == 0);
  marker();
}
