// Cancels a thread that is blocked in a call, and prints glibc's version.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

static int ends[2];
static volatile int cleaned;

static void clean(void *unused) { (void)unused, cleaned = 1; }

static void *block(void *unused) {
  char byte;
  pthread_cleanup_push(clean, NULL);
  (void)!read(ends[0], &byte, 1);
  pthread_cleanup_pop(0);
  return unused;
}

int main(void) {
  pthread_t thread;
  void *result;
  if (pipe(ends) || pthread_create(&thread, NULL, block, NULL) ||
      usleep(100 * 1000) || pthread_cancel(thread) ||
      pthread_join(thread, &result) || result != PTHREAD_CANCELED || !cleaned)
    return 1;
#ifdef __GLIBC__
  return puts(gnu_get_libc_version()) < 0;
#else
  return puts("cancelled") < 0;
#endif
}
