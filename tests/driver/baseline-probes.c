// A large frame's probes take no memory, and still stop at a guard page.
// RUN: hauberk-cc -O2 -fhauberk=baseline,returns -fno-hauberk=zero -fhauberk-verify %s -o %t && %t && not --crash %t guard
// RUN: hauberk-cc -O2 -fhauberk=none -fstack-clash-protection %s -o %t && not %t
// RUN: hauberk-cc -O2 -fno-hauberk=zero -fno-stack-clash-protection %s -o %t && %t guard
#include "testing.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, FRAME = 4 << 20, STACK = 2 * FRAME };

NOINLINE static long resident_pages(void) {
  char text[PAGE] = "";
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  EXPECT(file && fread(text, 1, sizeof text - 1, file));
  const char *line = strstr(text, "Anonymous:");
  EXPECT(line);
  fclose(file);
  return strtol(line + strlen("Anonymous:"), NULL, 10) * 1024 / PAGE;
}

static void *large_frame(void *before) {
  char buffer[FRAME];
  __asm__ volatile("" : : "r"(buffer));
  EXPECT(resident_pages() - (long)before < FRAME / PAGE / 2);
  return NULL;
}

int main(int argc, char **argv) {
  char *stack = mmap(NULL, STACK, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(stack != MAP_FAILED && madvise(stack, STACK, MADV_NOHUGEPAGE) == 0);
  if (argc > 1 && argv[1])
    EXPECT(mprotect(stack + STACK - FRAME / 2, PAGE, PROT_NONE) == 0);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, STACK);
  EXPECT(pthread_create(&thread, &attributes, large_frame,
                        (void *)resident_pages()) == 0);
  return pthread_join(thread, NULL);
}
