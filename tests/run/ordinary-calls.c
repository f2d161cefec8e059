// Unusual but honest calls all pass, in each mode and kind of program.
// REQUIRES: namespaces
// RUN: clang -O1 %s -o %t && %t
// RUN: hauberk run -- %t
// RUN: hauberk run --mode loader -- %t
// RUN: hauberk run --bind-addresses -- %t
// RUN: hauberk run --bind-addresses --on-violation silent -- %t
// RUN: clang -O1 -static %s -o %t.static && hauberk run -- %t.static
// RUN: hauberk run --mode loader --bind-addresses -- %t.static
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t.hardened && hauberk run -- %t.hardened
#define _GNU_SOURCE 1
#include "testing.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

static void inline_call(void) {
  long result = SYS_getpid;
  __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
  EXPECT(result == getpid());
}

static void *wait_for_ever(void *unused) {
  while (pause())
    ;
  return unused;
}

static void cancelled_thread(void) {
  pthread_t thread;
  void *result;
  EXPECT(pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
  EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  EXPECT(result == PTHREAD_CANCELED);
}

// The kernel resumes a sleep that was stopped with restart_syscall.
static void restarted_call(void) {
  enum { MILLISECOND = 1000 * 1000 };
  pid_t child = fork();
  if (child == 0)
    _exit(nanosleep(&(struct timespec){.tv_nsec = 60L * MILLISECOND}, NULL));
  int status;
  do {
    nanosleep(&(struct timespec){.tv_nsec = 10L * MILLISECOND}, NULL);
    EXPECT(kill(child, SIGSTOP) == 0);
    EXPECT(waitpid(child, &status, WUNTRACED) == child);
  } while (WIFSTOPPED(status) && kill(child, SIGCONT) == 0);
  EXPECT(status == 0);
}

static void on_signal(int number) { (void)number; }

int main(void) {
  inline_call();
  cancelled_thread();
  restarted_call();
  EXPECT(signal(SIGUSR1, on_signal) != SIG_ERR && raise(SIGUSR1) == 0);
  EXPECT(syscall(SYS_gettid) == getpid());
  EXPECT(syscall(1000) == -1 && errno == ENOSYS);
  // The vDSO cannot serve this clock.
  struct timespec now;
  EXPECT(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0);
}
