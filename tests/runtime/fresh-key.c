// The same input has one tag within a process and its forks, and another after
// each exec.
// RUN: hauberk-cc -O2 -no-pie %s -o %t
// RUN: %t again > %t.tags && %t >> %t.tags
// RUN: test "$(wc -l < %t.tags) $(uniq %t.tags | wc -l) $(sort -u %t.tags | wc -l)" = '6 3 3'
#include "key_page.h"
#include "testing.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
  pid_t child = fork();
  printf("%lx\n", sample_tag());
  fflush(stdout);
  if (child == 0)
    return 0;
  EXPECT(wait(NULL) == child);
  return argc > 1 ? execl(argv[0], argv[0], NULL) : 0;
}
