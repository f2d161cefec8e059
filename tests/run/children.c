// Threads and children are bound too. A violation kills its own process, whole,
// and no other.
// RUN: clang %s -o %t && diverted %t && diverted %t child
// RUN: refused getppid hauberk run -- %t
// RUN: hauberk run -- %t child 2>&1 | FileCheck %s --implicit-check-not=diverted
// CHECK: hauberk: unsigned system call getppid
// CHECK-NEXT: the child was killed
#include "sites.h"

#include <pthread.h>
#include <sys/wait.h>

static void *misuse(void *unused) {
  new_site(0)(0, 0, 0, SYS_getppid, 0, 0);
  return unused;
}

int main(int argc, char **argv) {
  (void)argv;
  int status;
  if (argc > 1 && fork() > 0) {
    EXPECT(wait(&status) > 0);
    return WIFSIGNALED(status) && puts("the child was killed") < 0;
  }
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, misuse, NULL) == 0);
  EXPECT(pthread_join(thread, NULL) == 0);
  marker();
}
