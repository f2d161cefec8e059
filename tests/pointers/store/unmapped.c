// The tags of memory that is unmapped are given back, whoever unmaps it. Those of
// other memory stay, while other threads map the same pages again.
// RUN: hauberk-cc -O2 -pthread %s -o %t
// RUN: for how in munmap system-call free %if !qemu-user %{ at-once %} threads; do %t $how || exit; done
#include "handlers.h"
#include "resident.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096, ROUNDS = 100, THREADS = 4 };

static void *map(size_t size) {
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(memory != MAP_FAILED);
  return memory;
}

static void check(const handler *slots, size_t size) {
  for (size_t i = 0; i < size / sizeof *slots; ++i)
    EXPECT(through(&slots[i]) == 1 + (int)(i % 2));
}

static handler *fill(void *memory, size_t size) {
  handler *slots = (handler *)memory;
  for (size_t i = 0; i < size / sizeof *slots; ++i)
    slots[i] = i % 2 ? two : one;
  check(slots, size);
  return slots;
}

// Something else takes a part of each old place, so the next one is new.
static void churn(char how) {
#ifdef __GLIBC__
  EXPECT(mallopt(M_MMAP_THRESHOLD, MIB / 2));
#endif
  for (int round = 0; round < ROUNDS; ++round) {
    char *memory = how == 'f' ? malloc(MIB) : map(MIB);
    char *middle = __builtin_align_down(memory + MIB / 2, PAGE);
    fill(memory, MIB);
    if (how == 'f')
      free(memory);
    else if (how == 'm')
      munmap(memory, MIB);
    else
      syscall(SYS_munmap, memory, MIB);
    EXPECT(mmap(middle, PAGE, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1,
                0) == middle);
  }
  // Each of those keeps the tags of a whole page of the kernel's.
  EXPECT(peak_bytes() < 15L * MIB + 2L * ROUNDS * (getpagesize() - PAGE));
}

static void *remap_often(void *number) {
  for (size_t round = 0; round < 3000; ++round) {
    size_t size = PAGE * (1 + (round + (size_t)number) % 5);
    void *memory = (void *)fill(map(size), size);
    if (round % 2)
      munmap(memory, size);
    else
      syscall(SYS_munmap, memory, size);
  }
  return NULL;
}

int main(int argc, char **argv) {
  char how = argv[argc - 1][0];
  const handler *lasting = fill(map(MIB), MIB);
  if (how == 'a') {
    long before = resident_bytes();
    munmap((void *)fill(map(64L * MIB), 64L * MIB), 64L * MIB);
    // Each of some 300 slabs keeps its first page.
    EXPECT(resident_bytes() - before <
           3L * MIB + 350L * (getpagesize() - PAGE));
  } else if (how == 't') {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; ++i)
      EXPECT(pthread_create(&threads[i], NULL, remap_often, (void *)i) == 0);
    fill(map(32L * MIB), 32L * MIB);
    for (int i = 0; i < THREADS; ++i)
      EXPECT(pthread_join(threads[i], NULL) == 0);
  } else {
    churn(how);
  }
  check(lasting, MIB);
  return 0;
}
