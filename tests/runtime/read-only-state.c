// What the runtime goes by is read-only, and so are the GOT and the tables of
// destructors. Whatever is written over the rest of a module's data, a check still
// ends the process.
// RUN: hauberk-cc -O2 %s -o %t && stopped %t 0 && stopped %t 1 && stopped %t 255
// RUN: hauberk-cc -O2 -fhauberk-recover %s -o %t && diverted %t 0
// RUN: hauberk-cc -O2 -Wl,-z,norelro %s -o %t && not %t 0 2>&1 | grep is_writable
#include "testing.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)
extern char __hauberk_state[], __hauberk_guards[], __hauberk_next[],
    __hauberk_guards_recover[], __fini_array_start[], _GLOBAL_OFFSET_TABLE_[];
#pragma GCC visibility pop
#ifndef __GLIBC__
// The start files put this first, and musl has no mark before it.
#define __data_start __dso_handle
#endif
extern char __data_start[], _end[];

enum { PAGE = 4096 };

// Writes back the byte that is there.
static int is_writable(char *address) {
  int ends[2];
  EXPECT(pipe(ends) == 0 && write(ends[1], address, 1) == 1);
  int writable = read(ends[0], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return writable;
}

static void *idle(void *argument) { return argument; }

NOINLINE static void victim(void) {
  getppid();
  *return_slot() = (void *)marker;
}

int main(int argc, char **argv) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, idle, NULL) == 0);
  pthread_join(thread, NULL);
  char *fixed[] = {__hauberk_state,    __hauberk_guards,
                   __hauberk_next,     __hauberk_guards_recover,
                   __fini_array_start, _GLOBAL_OFFSET_TABLE_};
  for (size_t i = 0; i < sizeof fixed / sizeof *fixed; ++i)
    EXPECT(!is_writable(fixed[i]));

  char byte = (char)strtol(argv[argc - 1], NULL, 10);
  int writable = 1;
  for (char *at = __data_start; at < _end; ++at) {
    if ((size_t)at % PAGE == 0)
      writable = is_writable(at);
    if (writable)
      *(volatile char *)at = byte;
  }
  victim();
  return 1;
}
