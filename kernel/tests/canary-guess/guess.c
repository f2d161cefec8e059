// SPDX-License-Identifier: GPL-2.0
// Figure 4 of the PESC paper. Takes the canaries of two calls with another one
// between them, and prints how often the commonest difference occurs: the rate
// of the best guess at a canary from the one before, in percent. With "nothing"
// between them, the guesser has the best case.

#include "guest.h"
#include <sys/syscall.h>

enum { PAIRS = 9000, READ_BYTES = 100 };

static int zero;

static void do_nothing(void) {}
static void do_getpid(void) { syscall(SYS_getpid); }

static void do_read(void) {
  char bytes[READ_BYTES];
  NEED(read(zero, bytes, sizeof bytes) == sizeof bytes);
}

// The wait comes after the second canary.
static void start_child(void) {
  pid_t child = fork();
  NEED(child >= 0);
  if (!child)
    _exit(0);
}

static void measure(const char *name, void (*between)(void), int pairs) {
  static uint64_t differences[PAIRS];
  int canary = open_or_fail(TEST_FILE("canary"), O_RDONLY);
  for (int i = 0; i < pairs; i++) {
    uint64_t first = read_word(canary);
    between();
    differences[i] = read_word(canary) - first;
    wait(NULL);
  }
  close(canary);

  qsort(differences, pairs, sizeof *differences, compare_words);
  int run = 1, longest = 1;
  for (int i = 1; i < pairs; i++) {
    run = differences[i] == differences[i - 1] ? run + 1 : 1;
    longest = run > longest ? run : longest;
  }
  printf("%s %.2f%% (%d of %d)\n", name, 100.0 * longest / pairs, longest,
         pairs);
}

int main(void) {
  zero = open_or_fail("/dev/zero", O_RDONLY);
  measure("nothing", do_nothing, PAIRS);
  measure("getpid", do_getpid, PAIRS);
  measure("read", do_read, PAIRS);
  // Emulation makes it slow.
  measure("fork", start_child, PAIRS / 9);
  return 0;
}
