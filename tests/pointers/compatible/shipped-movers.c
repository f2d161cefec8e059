// Tags follow what the stock libraries move, also where the call is through a pointer.
// It links libraries of the host's.
// REQUIRES: !qemu-user, glibc
// RUN: for flags in -O0 -O2 '-O2 -flto'; do \
// RUN:   hauberk-cc $flags -Wno-deprecated-declarations %s $(pkg-config --cflags --libs glib-2.0 talloc apr-1) -o %t && %t || exit 1; done
#define _GNU_SOURCE 1
#include "testing.h"

#include <apr_strings.h>
#include <glib.h>
#include <string.h>
#include <talloc.h>
#include <wchar.h>

struct job {
  long key;
  long (*run)(void);
};

static long even(void) { return 0; }
static long odd(void) { return 1; }

enum { COUNT = 200, SIZE = COUNT * sizeof(struct job), LARGE = 1 << 20 };

static void *filled(struct job *jobs) {
  for (long i = 0; i < COUNT; ++i)
    jobs[i] = (struct job){COUNT - i, i % 2 ? odd : even};
  return jobs;
}

static void check(const struct job *jobs) {
  for (int i = 0; i < COUNT; ++i)
    EXPECT(jobs[i].run() == jobs[i].key % 2);
}

static int by_result(const void *a, const void *b, void *sign) {
  return *(int *)sign *
         (int)(((const struct job *)a)->run() - ((const struct job *)b)->run());
}

void *(*volatile copy)(void *, const void *, size_t) = mempcpy;
// NOLINTNEXTLINE(bugprone-unsafe-functions): old programs use it
void (*volatile copy_backwards)(const void *, void *, size_t) = bcopy;
void *(*volatile resize)(void *, size_t) = g_realloc;

int main(void) {
  struct job *jobs = filled(g_malloc(SIZE));
  static struct job to[3][COUNT];
  copy(to[0], jobs, SIZE);
  copy_backwards(jobs, to[1], SIZE);
  wmemcpy((wchar_t *)to[2], (wchar_t *)jobs, SIZE / sizeof(wchar_t));
  for (int i = 0; i < 3; ++i)
    check(to[i]);

  check(g_memdup2(jobs, SIZE));
  check(g_slice_copy(SIZE, jobs));
  check(g_realloc(filled(g_malloc(SIZE)), LARGE));
  check(g_realloc_n(filled(g_malloc(SIZE)), LARGE, 2));
  check(resize(filled(g_malloc(SIZE)), LARGE));
  check(talloc_memdup(NULL, jobs, SIZE));
  check(talloc_realloc_size(NULL, filled(talloc_size(NULL, SIZE)), LARGE));
  apr_pool_t *pool = NULL;
  EXPECT(!apr_initialize() && !apr_pool_create(&pool, NULL));
  check(apr_pmemdup(pool, jobs, SIZE));

  // GLib promises a stable sort.
  // NOLINTNEXTLINE(clang-diagnostic-deprecated-declarations): in a newer GLib
  g_qsort_with_data(jobs, COUNT, sizeof *jobs, by_result, &(int){-1});
  check(jobs);
  for (int i = 1; i < COUNT / 2; ++i)
    EXPECT(jobs[i].run() == 1 && jobs[i].key == jobs[i - 1].key - 2);
}
