// Growing a block in small steps takes work in proportion to its size, with one
// thread or more. So does growing a small block to a huge one, in a heap that is
// full of tags. The work is counted in instructions.
// REQUIRES: thorough, !qemu-user
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -pthread %s -o %t
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -pthread -no-pie -fno-pic -fuse-ld=mold %s -o %t.fixed
// RUN: work() { valgrind --tool=callgrind --callgrind-out-file=/dev/null "$@" 2>&1 | sed -n 's/.*Collected : //p'; }
// RUN: for run in "%t realloc alone" %if thorough %{ "%t realloc threads" "%t.fixed array threads" "%t huge alone" %} "%t huge threads"; do \
// RUN:   $run 20000 && test $(work $run 20000) -lt $((20 * $(work $run 2000))) || exit; \
// RUN: done
// RUN: export LD_PRELOAD=libjemalloc.so.2 && test $(work %t realloc alone 200000) -lt $((20 * $(work %t realloc alone 20000))) && unset LD_PRELOAD
// RUN: for how in mremap shrink; do %t $how alone 20000 && %t $how threads 20000 || exit; done
#include "handlers.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

static void *idle(void *unused) { return unused; }

static struct small *resize(char how, struct small *all, size_t count) {
  if (how == 'm')
    return mremap(all, (count - 1) * sizeof *all, count * sizeof *all,
                  MREMAP_MAYMOVE);
  return how == 'a' ? reallocarray(all, count, sizeof *all)
                    : realloc(all, count * sizeof *all);
}

int main(int argc, char **argv) {
  EXPECT(argc == 4);
  char how = argv[1][0];
  size_t count = strtoul(argv[3], NULL, 10);
  // Valgrind moves a mapped block each time that it grows.
  mallopt(M_MMAP_THRESHOLD, 1 << 24);
  pthread_t thread;
  if (argv[2][0] == 't')
    EXPECT(!pthread_create(&thread, NULL, idle, NULL) &&
           !pthread_join(thread, NULL));

  static struct small *all, *first[200];
  for (size_t i = 0; how == 'h' && i < count / 100; ++i)
    (first[i] = OPAQUE(malloc(sizeof *all)))->run = one;
  all = how == 'm' ? mmap(NULL, sizeof *all, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                   : malloc(sizeof *all);
  for (size_t i = 0; i < count; ++i) {
    all = i ? resize(how, all, i + 1) : all;
    all[i] = (struct small){1 + (long)i % 2, i % 2 ? two : one};
    if (how == 'h' && i % 16 == 0)
      ((struct small *)OPAQUE(malloc(sizeof *all)))->run = two;
  }
  for (size_t i = 0; how == 'h' && i < count / 100; ++i) {
    first[i] = realloc(first[i], 30000);
    EXPECT(through(&first[i]->run) == 1);
  }
  if (how == 'a')
    EXPECT(
        !reallocarray(all, (SIZE_MAX >> 4) + 1 + count, OPAQUE(sizeof *all)) &&
        errno == ENOMEM);
  for (size_t i = count; i--;) {
    EXPECT(through(&all[i].run) == all[i].key);
    if (how == 's' && i)
      all = resize(how, all, i);
  }
  return 0;
}
