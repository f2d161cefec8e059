// Preloaded into what is measured. Its block moves all later ones of the heap.

#include <stdlib.h>

// What malloc's smallest block holds. From there on, each step counts.
enum { SMALLEST = 24 };
enum { PAGE = 4096 };

static void *volatile block;

__attribute__((constructor)) static void move_heap(void) {
  const char *text = getenv("HAUBERK_HEAP_OFFSET");
  size_t offset = text ? strtoul(text, NULL, 10) : 0;
  if (offset < PAGE)
    block = malloc(SMALLEST + offset);
}
