// SPDX-License-Identifier: GPL-2.0
// Overflows a buffer of the test module, and says so if the kernel lives on.
//   next-call   with the canary that the call before disclosed
//   wrong       with that canary, but for one bit
//   same-call   with the canary that the overflowing call itself discloses

#include "guest.h"
#include <string.h>

int main(int argc, char **argv) {
  NEED(argc == 2);
  int canary = open_or_fail(TEST_FILE("canary"), O_RDWR);
  int same_call = open_or_fail(TEST_FILE("same_call"), O_WRONLY);
  int target = strcmp(argv[1], "same-call") == 0 ? same_call : canary;
  uint64_t word = read_word(canary) ^ (strcmp(argv[1], "wrong") == 0);
  NEED(write(target, &word, sizeof word) == sizeof word);
  puts("unnoticed");
  return 0;
}
