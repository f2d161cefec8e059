// The function that an address stands for, past the program's linkage table.
#ifndef HAUBERK_ZERO_DEFINITION_H
#define HAUBERK_ZERO_DEFINITION_H

#include "system.h"
#include "zero/clear.h"

#include "linkage.h"

#include <malloc.h>

// A program's own allocator may lack these, and a freestanding program all of
// libc. In a static link they must not bring in libc's allocator as well.
#pragma weak calloc
#pragma weak free
#pragma weak malloc
#pragma weak malloc_usable_size

APART void *__hauberk_zero_linked(void *function) {
  return linked_function(function);
}

INLINED void *definition(void *function) {
  void *linked = __hauberk_zero_linked(function);
  return linked ? linked : function;
}

#endif
