// Loads the libraries that it is given, and looks at the mappings of the key's
// page. They must be duplicates of one, in the form that $FORM names.
#include "testing.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

static sigjmp_buf faulted;

static void leave(int number) { siglongjmp(faulted, number); }

static int can_load(const volatile char *address) {
  if (sigsetjmp(faulted, 1))
    return 0;
  (void)*address;
  return 1;
}

int main(int argc, char **argv) {
  const char *form = getenv("FORM"), *page_kib = getenv("PAGE_KIB");
  EXPECT(form && page_kib && getpagesize() == 1024 * strtol(page_kib, 0, 0));
  for (int i = 1; i < argc; ++i)
    EXPECT(dlopen(argv[i], RTLD_NOW));
  signal(SIGSEGV, leave);

  FILE *maps = fopen("/proc/self/maps", "r");
  EXPECT(maps);
  int mappings = 0;
  char first_inode[32] = "", inode[32];
  for (char line[512]; fgets(line, sizeof line, maps);) {
    // The public round keys lie further on in the same file.
    if (!strstr(line, "/memfd:hauberk-key") || !strstr(line, "s 00000000 "))
      continue;
    fputs(line, stderr);
    void *start;
    EXPECT(sscanf(line, "%p-%*s %*s %*s %*s %31s", &start, inode) == 2);
    if (!mappings++)
      memcpy(first_inode, inode, sizeof inode);
    EXPECT(strcmp(inode, first_inode) == 0);
    EXPECT(!strstr(line, "-pacga") == (strcmp(form, "pacga") != 0));
    EXPECT(can_load(start) == (strcmp(form, "execute-only") != 0));
  }
  // The program's own, one for each library, and the anchor.
  EXPECT(mappings == argc + 1);
  return fclose(maps);
}
