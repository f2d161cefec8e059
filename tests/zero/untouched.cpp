// Pages that a program never touches take no memory, with any allocator, and still read as zero.
// REQUIRES: !qemu-user
// RUN: hauberk-c++ -O2 %s -o %t && hauberk-c++ -O0 -fhauberk=max -fhauberk-verify %s -o %t.max
// RUN: for case in fresh reused frame variable; do \
// RUN:   for library in '' libjemalloc.so.2 libtcmalloc_minimal.so.4; do \
// RUN:     preloaded "$library" %t $case 2>&1 | count 0 || exit 1; done; \
// RUN:   %t.max $case || exit 1; done
//
// glibc's own mappings are not even read.
// RUN: %t unread
//
// The control: clang's zeroing, and calloc, write every page.
// RUN: hauberk-c++ -O2 -fhauberk=none -ftrivial-auto-var-init=zero -DCALLOC %s -o %t.plain
// RUN: for case in reused frame variable; do not %t.plain $case 2>&1 | grep ru_maxrss || exit 1; done

#include "testing.h"

#include <alloca.h>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <string_view>
#include <sys/prctl.h>
#include <sys/resource.h>

#ifdef CALLOC
#define malloc(size) calloc(1, size)
#endif

constexpr size_t MiB = 1 << 20, Large = 48 * MiB;

static char *use(void *block, size_t size) {
  char *bytes = OPAQUE(static_cast<char *>(block));
  EXPECT(bytes && !bytes[0] && !bytes[size / 2] && !bytes[size - 1]);
  bytes[0] = 1;
  return bytes;
}

static void fresh() {
  size_t size = OPAQUE(Large);
  void *aligned = nullptr;
  use(malloc(size), size);
  use(new char[size], size);
  use(operator new(size, std::align_val_t{64}, std::nothrow), size);
  use(aligned_alloc(4096, size), size);
  EXPECT(posix_memalign(&aligned, 64, size) == 0);
  use(aligned, size);
  char *small = OPAQUE(static_cast<char *>(malloc(100)));
  char *grown = OPAQUE(static_cast<char *>(realloc(small, size)));
  use(grown, size);
}

static void reused() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1024 * MiB);
  size_t size = OPAQUE(Large);
  for (int round = 0; round < 3; ++round)
    free(use(malloc(size), size));
}

static void *frame(void *) {
  char buffer[Large];
  use(buffer, sizeof buffer);
  return nullptr;
}

static void *variable(void *) {
  size_t size = OPAQUE(Large);
  use(alloca(size), size);
  return nullptr;
}

static void onLargeStack(void *(*function)(void *)) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 2 * Large);
  EXPECT(pthread_create(&thread, &attributes, function, nullptr) == 0);
  pthread_join(thread, nullptr);
}

int main(int, char **argv) {
  EXPECT(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
  std::string_view chosen = argv[1];
  if (chosen == "reused")
    reused();
  else if (chosen == "frame" || chosen == "variable")
    onLargeStack(chosen == "frame" ? frame : variable);
  else
    fresh();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  EXPECT(size_t(usage.ru_maxrss) * 1024 < Large / 2);
  EXPECT(chosen != "unread" || size_t(usage.ru_minflt) < Large / 4096 / 2);
}
