// Python's pool tells no block's size, so a block that grows in place shows the rest of its chunk.
// It links libraries of the host's.
// REQUIRES: !qemu-user, glibc
// RUN: hauberk-cc -O2 %s $(pkg-config --cflags --libs python3-embed) -o %t && %t | FileCheck %s
// CHECK: asked 0, gained 65
#include <Python.h>

#include "testing.h"

int main(void) {
  Py_Initialize();
  PyMem_Free(OPAQUE(memset(PyMem_Malloc(400), 'A', 400)));
  char *block = OPAQUE(PyMem_Realloc(PyMem_Malloc(390), 400));
  printf("asked %d, gained %d\n", block[389], block[399]);
}
