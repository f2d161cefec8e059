// Blocks of the reserve are whole, distinct and aligned at the edges of every
// class, in several threads. A library that is unloaded gives its reserve back.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && %t && %jemalloc %t
// RUN: %if glibc %{ hauberk-cc -O2 -fhauberk=max -DLIBRARY -shared -fPIC %s -o %t.so && %t %t.so %}
#include "allocator.h"

#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>

enum { THREADS = 3, HELD = 4, SIZE = 30000, LARGEST = 1 << 17 };

void allocate(void);

#ifdef LIBRARY
void allocate(void) { free(OPAQUE(malloc(SIZE))); }
#else

static bool is_all(const char *block, size_t size, char byte) {
  return block[0] == byte && memcmp(block, block + 1, size - 1) == 0;
}

static void try_size(size_t size, char mark) {
  char *held[HELD];
  for (int i = 0; i < HELD; ++i) {
    held[i] = OPAQUE(i % 2 ? calloc(1, size) : (char *)memalign(16, size));
    EXPECT(held[i] && malloc_usable_size(held[i]) >= size);
    EXPECT(i % 2 ? is_all(held[i], size, 0) : (uintptr_t)held[i] % 16 == 0);
    memset(held[i], mark + i, size);
  }
  for (int i = 0; i < HELD; ++i) {
    EXPECT(is_all(OPAQUE(held[i]), size, (char)(mark + i)));
    free(held[i]);
  }
}

static void *try_sizes(void *mark) {
  for (size_t size = 8, step = 8; size <= LARGEST; size += step) {
    try_size(size, (char)(uintptr_t)mark);
    try_size(size + 1, (char)(uintptr_t)mark);
    if (size >= 1024 && !(size & (size - 1)))
      step = size / 8;
  }
  return NULL;
}

#ifdef __GLIBC__

// However many classes of large blocks are busy, their rows keep to a budget.
static void check_budget(void) {
  for (size_t size = LARGEST; size <= 16L * LARGEST; size += size / 8)
    for (int i = 0; i < 40; ++i)
      free(OPAQUE(malloc(size)));
  size_t kept = mallinfo2().uordblks + mallinfo2().hblkhd;
  EXPECT(kept > (16 << 20) && kept < (34 << 20));
}

static size_t bytes_in_use(void) { return mallinfo2().uordblks; }

static void load_and_unload(const char *path) {
  size_t before = bytes_in_use();
  void *library = dlopen(path, RTLD_NOW);
  EXPECT(library);
  ((typeof(allocate) *)dlsym(library, "allocate"))();
  EXPECT(bytes_in_use() > before + 15L * SIZE);
  EXPECT(dlclose(library) == 0 && bytes_in_use() < before + SIZE);

  // Its handlers for fork are gone too.
  if (fork() == 0)
    _exit(0);
  int status = 0;
  EXPECT(wait(&status) > 0 && status == 0);
}

#endif

int main(int argc, char **argv) {
#ifdef __GLIBC__
  if (argc == 2) {
    load_and_unload(argv[1]);
    check_budget();
    return 0;
  }
#endif
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; ++i)
    EXPECT(
        !pthread_create(&threads[i], NULL, try_sizes, (void *)(1 + i * HELD)));
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
}
#endif
