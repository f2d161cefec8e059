// SPDX-License-Identifier: GPL-2.0
// Counts the instructions of common operations.

#include "counting.h"
#include <signal.h>
#include <sys/select.h>
#include <sys/syscall.h>

enum { SELECTED_FILES = 10 };

static int zero, null, ends[2];
static char byte;
static pid_t self;
static const char *program;

static void do_getpid(void) { syscall(SYS_getpid); }
static void do_read(void) { NEED(read(zero, &byte, 1) == 1); }
static void do_write(void) { NEED(write(null, &byte, 1) == 1); }
static void do_open(void) { close(open_or_fail("/bin/busybox", O_RDONLY)); }

static void do_pipe(void) {
  NEED(write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
}

static void do_select(void) {
  fd_set files;
  struct timeval no_wait = {0};
  FD_ZERO(&files);
  for (int file = 0; file < SELECTED_FILES; file++)
    FD_SET(file, &files);
  NEED(select(SELECTED_FILES, NULL, &files, NULL, &no_wait) > 0);
}

static void on_signal(int number) { (void)number; }
static void do_signal(void) { NEED(!kill(self, SIGUSR1)); }

static void do_exec(void) {
  pid_t child = fork();
  if (!child) {
    execl(program, program, "exit", NULL);
    _exit(1);
  }
  await_success(child);
}

int main(int argc, char **argv) {
  if (argc > 1)
    return 0;
  program = argv[0];
  self = getpid();
  zero = open_or_fail("/dev/zero", O_RDONLY);
  null = open_or_fail("/dev/null", O_WRONLY);
  NEED(!pipe(ends) && signal(SIGUSR1, on_signal) != SIG_ERR);
  for (int file = ends[1] + 1; file < SELECTED_FILES; file++)
    NEED(dup2(null, file) == file);

  measure("getpid", do_getpid, 96);
  measure("read", do_read, 96);
  measure("write", do_write, 96);
  measure("open", do_open, 96);
  measure("pipe", do_pipe, 96);
  measure("select", do_select, 96);
  measure("signal", do_signal, 96);
  measure("fork", do_fork, 1);
  measure("exec", do_exec, 1);
  return 0;
}
