// SPDX-License-Identifier: GPL-2.0
// Pathnames of every length work as before, whichever object holds them.

#include "guest.h"
#include <errno.h>
#include <limits.h>
#include <string.h>

// The kernel itself opens the interpreter of a script.
static void run_with_interpreter(const char *path) {
  int script = open("script", O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU);
  NEED(dprintf(script, "#!%s\n", path) > 0 && !close(script));
  pid_t child = fork();
  if (!child) {
    execl("script", "script", NULL);
    _exit(1);
  }
  await_success(child);
}

int main(void) {
  enum { LONGEST_INTERPRETER = 250 };
  static const char last[] = "bin/true";
  char path[PATH_MAX + 1];
  for (size_t length = sizeof last; length <= PATH_MAX; length++) {
    size_t slashes = length - strlen(last);
    memset(path, '/', slashes);
    memcpy(path + slashes, last, sizeof last);
    NEED(length < PATH_MAX ? !access(path, X_OK)
                           : access(path, X_OK) && errno == ENAMETOOLONG);
    if (length <= LONGEST_INTERPRETER)
      run_with_interpreter(path);
  }
  NEED(access("", F_OK) && errno == ENOENT);
  NEED(!faccessat(AT_FDCWD, "", F_OK, AT_EMPTY_PATH));
  puts("all lengths");
  return 0;
}
