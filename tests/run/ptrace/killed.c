// Processes that are killed amid calls, births and exec cause no false alarm.
// REQUIRES: namespaces
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
// RUN: traced %t 40 2>&1 | FileCheck %s --implicit-check-not=hauberk
// CHECK: all ended
#include "tracing.h"
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

__asm__(".pushsection .rodata\n root: .asciz \"/\"\n .popsection");
SITE(look, "lea root(%rip), %rdi\n xor %esi, %esi",
     "mov $" NUMBER(SYS_access) ", %eax");
extern char root[];

static char *program;

// The string's page is always wanted by one thread or another.
static void *churn(void *unused) {
  char *page = root - (unsigned long)root % getpagesize();
  for (;;) {
    EXPECT(look() == 0 && mprotect(page, 1, PROT_READ) == 0);
    pid_t child = fork();
    if (child == 0)
      _exit(look() != 0);
    EXPECT(status_of(child) == 0);
  }
  return unused;
}

static void *execute(void *unused) {
  EXPECT(execl(program, program, NULL) == 0);
  return unused;
}

int main(int argc, char **argv) {
  program = argv[0];
  EXPECT(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
  long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  for (long round = 0; round < rounds; ++round) {
    pid_t victim = fork();
    EXPECT(victim >= 0);
    if (victim == 0) {
      pthread_t thread;
      for (int i = 0; i < 3; ++i)
        EXPECT(pthread_create(&thread, NULL, churn, NULL) == 0);
      if (round % 2)
        EXPECT(pthread_create(&thread, NULL, execute, NULL) == 0);
      churn(NULL);
    }
    for (long call = 0; call < round * 7 % 101; ++call)
      EXPECT(getppid() > 0);
    EXPECT(kill(victim, SIGKILL) == 0);
    for (int status = 0; wait(&status) > 0;)
      EXPECT(status == 0 || status == SIGKILL);
  }
  return rounds && puts("all ended") < 0;
}
