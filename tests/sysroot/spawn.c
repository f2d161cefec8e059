// A spawn's child has a small stack in its parent's frame. That must also hold
// the runtime, which judges the first handler that the child reads.
//
// RUN: %cc -O2 %s -o %t && %run %t
// RUN: %cc -O2 -static %s -o %t && %run %t
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>

static void handle(int number) { (void)number; }

int main(void) {
  signal(SIGUSR1, handle);
  pid_t child;
  char *words[] = {"no-such-program", NULL};
  return posix_spawnp(&child, words[0], NULL, NULL, words, words + 1) != ENOENT;
}
