// The program can neither read its tracer nor outlive it.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
//
// The controls do the same to a child.
// RUN: as-user %t -- './tracer.c.tmp read child' | grep -x diverted
// RUN: for mode in auto loader; do \
// RUN:   as-user %t -- "hauberk run --verifier ptrace --only-needed --mode $mode \
// RUN:     ./tracer.c.tmp read" | grep -x 'Permission denied' || exit 1; \
// RUN: done
//
// RUN: diverted %t kill child
// RUN: bash -c 'traced %t kill; kill -l $?' | grep -x KILL
//
// Only SIGKILL does that: a service manager sends SIGTERM to all.
// RUN: diverted traced %t terminate
//
// The filter that would fail its calls with no tracer.
// RUN: traced %t filters | grep -x "$(($(%t filters) + 1))"
#include "tracing.h"
#include <signal.h>

static pid_t own_status(const char *field) {
  const char *line = strstr(about(getpid(), "status"), field);
  EXPECT(line);
  return (pid_t)strtol(line + strlen(field), NULL, 10);
}

static pid_t idle_child(void) {
  pid_t child = fork();
  if (child == 0)
    _exit(raise(SIGSTOP));
  return child;
}

int main(int argc, char **argv) {
  if (MODE("filters"))
    return printf("%d\n", own_status("Seccomp_filters:")) < 0;
  pid_t other = argc > 2 ? idle_child() : own_status("TracerPid:");
  EXPECT(other > 0);
  if (MODE("read")) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", other);
    if (open(path, O_RDONLY) < 0)
      return puts(strerror(errno)) < 0;
  }
  EXPECT(kill(other, MODE("terminate") ? SIGTERM : SIGKILL) == 0);
  marker();
}
