// A child returns through frames that its parent signed.
// RUN: each-level runs %t %s
#include "testing.h"

#include <sys/wait.h>

NOINLINE pid_t fork_at_depth(int depth) {
  pid_t child = depth ? fork_at_depth(depth - 1) : fork();
  return OPAQUE(child);
}

NOINLINE pid_t borrow_the_stack(void) {
  // NOLINTBEGIN(*fork,bugprone-unsafe-functions)
  pid_t child = vfork();
  if (child == 0) {
    opaque_call();
    _exit(7);
  }
  // NOLINTEND(*fork,bugprone-unsafe-functions)
  return child;
}

static int status_of(pid_t child) {
  int status = 0;
  EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

int main(void) {
  pid_t child = fork_at_depth(5);
  if (child == 0)
    return 6;
  EXPECT(status_of(child) == 6);
  EXPECT(status_of(borrow_the_stack()) == 7);
  return 0;
}
