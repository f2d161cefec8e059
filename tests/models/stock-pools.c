// The blocks of the stock GLib, APR, talloc and Python, and getline's, show nothing old.
// It links libraries of the host's.
// REQUIRES: !qemu-user
// RUN: libraries=$(pkg-config --cflags --libs glib-2.0 talloc apr-1 python3-embed); \
// RUN: for flags in -O0 -O2 '-O2 -flto'; do hauberk-cc $flags %s $libraries -o %t && %t | FileCheck %s || exit 1; done; \
// RUN: hauberk-cc -fhauberk=none -O2 %s $libraries -o %t && %t | FileCheck %s --check-prefix=PLAIN
// CHECK-COUNT-14: clean
// PLAIN-COUNT-14: LEAK
#include <Python.h>

#include "testing.h"

#include <apr_pools.h>
#include <glib.h>
#include <malloc.h>
#include <talloc.h>

enum { KEPT = 24, SIZE = 400, LARGE = 5000 };

static void *soil(void *block, size_t size) {
  return OPAQUE(memset(block, 'A', size));
}

static void report(const char *name, const void *block, size_t from,
                   size_t to) {
  const char *bytes = OPAQUE(block);
  size_t used = 0;
  for (size_t i = from; i < to; ++i)
    used += bytes[i] != 0;
  printf("%s %s\n", name, used ? "LEAK" : "clean");
}

static void report_grown(const char *name, const char *block) {
  EXPECT(block[0] == 'A' && block[KEPT - 1] == 'A');
  report(name, block, KEPT, LARGE);
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc): a freed block would be reused
int main(void) {
  Py_Initialize();
  PyObject_Free(soil(PyObject_Malloc(SIZE), SIZE));
  report("PyObject_Malloc", PyObject_Malloc(SIZE), 0, SIZE);
  PyMem_Free(soil(PyMem_Malloc(SIZE), SIZE));
  report("PyMem_Malloc", PyMem_Malloc(SIZE), 0, SIZE);

  apr_pool_t *pool = NULL;
  EXPECT(!apr_initialize() && !apr_pool_create(&pool, NULL));
  soil(apr_palloc(pool, SIZE), SIZE);
  apr_pool_clear(pool);
  report("apr_palloc", apr_palloc(pool, SIZE), 0, SIZE);

  void *parent = talloc_pool(NULL, LARGE);
  talloc_free(soil(talloc_size(parent, SIZE), SIZE));
  report("talloc_size", talloc_size(parent, SIZE), 0, SIZE);

  mallopt(M_PERTURB, 'B');
  report("talloc_array", talloc_array(NULL, int, LARGE), 0,
         LARGE * sizeof(int));
  report_grown(
      "talloc_realloc",
      talloc_realloc(NULL, soil(talloc_size(NULL, KEPT), KEPT), char, LARGE));
  report("g_malloc", g_malloc(LARGE), 0, LARGE);
  report("g_malloc_n", g_malloc_n(LARGE, 2), 0, LARGE + LARGE);
  report("g_slice_alloc", g_slice_alloc(LARGE), 0, LARGE);
  report_grown("g_realloc", g_realloc(soil(g_malloc(KEPT), KEPT), LARGE));
  char *copy = g_memdup2(soil((char[KEPT]){0}, KEPT), KEPT);
  report_grown("g_memdup2", g_realloc(copy, LARGE));

  static char text[200] = "short\n";
  memset(text + strlen(text), 'x', 130);
  FILE *input = fmemopen(text, strlen(text), "r");
  ungetc(getc(input), input);
  // Whichever small block getline gets has been used.
  free(soil(malloc(120), 120));
  char *line = NULL;
  size_t room = 0;
  EXPECT(getline(&line, &room, input) == 6 && !strcmp(line, "short\n"));
  report("getline", line, 6, room);
  free(soil(malloc(240), 240));
  EXPECT(getdelim(&line, &room, ';', input) == 130 && !strcmp(line, text + 6));
  report("getdelim", line, 130, room);
  char *rest = NULL;
  free(soil(malloc(120), 120));
  EXPECT(getdelim(&rest, &room, '\n', input) == -1 && rest);
  report("at the end of the file", rest, 1, room);
}
// NOLINTEND(clang-analyzer-unix.Malloc)
