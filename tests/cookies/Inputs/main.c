// Calls `victim`: directly, or with an argument in a thread or in a child.
#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

int victim(void);

static void ignore(int number) { _exit(number); }

static void *run(void *unused) {
  (void)unused;
  _exit(victim());
}

int main(int argc, char **argv) {
  signal(SIGABRT, ignore);
  if (argc == 1)
    run(NULL);
  if (argv[1][0] == 't') {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, NULL) == 0);
    return pthread_join(thread, NULL);
  }
  if (fork() == 0)
    run(NULL);
  int status;
  EXPECT(wait(&status) > 0);
  signal(SIGABRT, SIG_DFL);
  return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : 0;
}
