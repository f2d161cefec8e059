// Not stopped: a jump to one of libc's own signed wrappers, with any arguments
// that are not constants there.
// RUN: clang %s -o %t && diverted hauberk run -- %t
#include "testing.h"

static ssize_t harmless(int file, const void *text, size_t size) {
  return (void)file, (void)text, (ssize_t)size;
}

int main(void) {
  ssize_t (*volatile callback)(int, const void *, size_t) = harmless;
  if (OPAQUE(1))
    callback = write;
  return callback(STDOUT_FILENO, "diverted\n", 9) < 0;
}
