// libc's containers move records for the program.
// REQUIRES: glibc
// RUN: each-level runs %t %s
#include "handlers.h"

#include <obstack.h>
#include <search.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

enum { COUNT = 1000 };

static int by_key(const void *a, const void *b) {
  return ((const struct small *)a)->key != ((const struct small *)b)->key;
}

int main(void) {
  struct small first = {1, one}, rival = {1, two}, list[2];
  struct obstack pool;
  obstack_init(&pool);
  for (int i = 0; i < COUNT; ++i)
    obstack_grow(&pool, &first, sizeof first);
  struct small *grown = (struct small *)obstack_finish(&pool);
  for (int i = 0; i < COUNT; ++i)
    EXPECT(through(&grown[i].run) == 1);

  size_t count = 0;
  lsearch(&first, list, &count, sizeof first, by_key);
  lsearch(&rival, list, &count, sizeof rival, by_key);
  EXPECT(count == 1 && through(&list[0].run) == 1);
  return 0;
}
