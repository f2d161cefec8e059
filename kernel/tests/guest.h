// SPDX-License-Identifier: GPL-2.0
// What the programs that run in a guest share.
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// A file of the test module.
#define TEST_FILE(name) "/sys/kernel/debug/test_hardening/" name

#define NEED(condition)                                                        \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: %s: %m\n", __FILE_NAME__, __LINE__, #condition); \
      exit(EXIT_FAILURE);                                                      \
    }                                                                          \
  } while (0)

static inline int open_or_fail(const char *path, int flags) {
  int file = open(path, flags);
  NEED(file >= 0);
  return file;
}

static inline uint64_t read_word(int file) {
  uint64_t word;
  NEED(read(file, &word, sizeof word) == sizeof word);
  return word;
}

static inline void await_success(pid_t child) {
  int status;
  NEED(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static inline void do_fork(void) {
  pid_t child = fork();
  if (!child)
    _exit(0);
  await_success(child);
}

// For qsort.
static inline int compare_words(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}
