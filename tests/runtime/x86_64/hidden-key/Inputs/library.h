// What library.c gives the tests, under the name `library`.
#ifndef LIBRARY_H
#define LIBRARY_H

#include <stddef.h>
#include <stdint.h>

enum { ROUTINES = 6 };

struct library {
  // Of one routine of the key page, always for the same words.
  uint64_t (*answer)(size_t routine);
  // Whether the key is hidden, with its spare copy closed.
  int (*is_hidden)(void);
  // Overwrites its own return address.
  int (*victim)(void);
};

#endif
