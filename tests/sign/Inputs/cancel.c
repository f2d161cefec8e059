// Cancels a thread while it waits in a call.
#include "testing.h"

#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>

static int ends[2], cleaned;
static _Atomic long waiter;

static void clean(void *flag) { *(int *)flag = 1; }

static void *wait_for_ever(void *unused) {
  char byte;
  pthread_cleanup_push(clean, &cleaned);
  waiter = syscall(SYS_gettid);
  EXPECT(read(ends[0], &byte, 1) < 0);
  pthread_cleanup_pop(0);
  return unused;
}

static int is_asleep(long thread) {
  char text[256];
  snprintf(text, sizeof text, "/proc/self/task/%ld/stat", thread);
  FILE *file = fopen(text, "r");
  EXPECT(file && fgets(text, sizeof text, file) && !fclose(file));
  return strstr(text, ") S ") != NULL;
}

static void *leave(void *unused) { return unused; }

int main(void) {
  pthread_t thread;
  void *result;
  alarm(60);
  // musl's detached threads unmap their own stacks.
  EXPECT(!pthread_create(&thread, NULL, leave, NULL) &&
         !pthread_detach(thread));
  EXPECT(!pipe(ends) && !pthread_create(&thread, NULL, wait_for_ever, NULL));
  do
    usleep(10000);
  while (!waiter || !is_asleep(waiter));
  EXPECT(!pthread_cancel(thread) && !pthread_join(thread, &result));
  EXPECT(result == PTHREAD_CANCELED && cleaned);
  puts("cancelled");
  return 0;
}
