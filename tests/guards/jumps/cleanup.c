// The buffer of pthread_cleanup_push is checked on each way in which a thread
// ends, and as the outer one of two.
// A hardened musl makes that check itself.
// RUN: export CORRUPT='%if sysroot %{function pointer%} %else %{cleanup buffer%}'
// RUN: LEVELS=1 CASES='exit pending blocked outer deferring' each-link stops %t %s
// RUN: %if !sysroot %{ hauberk-cc -O2 -D_GNU_SOURCE -fno-hauberk-guard=cleanup %no_pads %s -o %t && diverted %t exit %}
#include "signals.h"

#include <semaphore.h>

// The macro's variable, and its word that leads to the handler.
#ifdef __GLIBC__
#define BUFFER __cancel_buf
enum { HANDLER = JUMP_PC };
#else
#define BUFFER __cb
enum { HANDLER = 0 };
#endif

static char how;
static sem_t ready;

static void tidy(void *unused) { OPAQUE(unused); }

NOINLINE static void end_thread(void *buffer) {
  if (corrupting)
    ((volatile long *)buffer)[HANDLER] = mangled(ADDRESS_OF(marker));
  if (how == 'p')
    pthread_cancel(pthread_self());
  sem_post(&ready);
  if (how == 'p' || how == 'b')
    pause();
  if (how != 'o')
    pthread_exit(NULL);
  pthread_cleanup_push(tidy, NULL);
  pthread_exit(NULL);
  pthread_cleanup_pop(0);
}

static void *victim(void *unused) {
  if (how == 'd') {
    pthread_cleanup_push_defer_np(tidy, NULL);
    end_thread(&BUFFER);
    pthread_cleanup_pop_restore_np(0);
  }
  pthread_cleanup_push(tidy, NULL);
  end_thread(&BUFFER);
  pthread_cleanup_pop(0);
  return unused;
}

int main(int argc, char **argv) {
  how = *argv[argc - 1];
  pthread_t thread;
  EXPECT(sem_init(&ready, 0, 0) == 0 &&
         pthread_create(&thread, NULL, victim, NULL) == 0);
  EXPECT(sem_wait(&ready) == 0 && (how != 'b' || pthread_cancel(thread) == 0));
  return pthread_join(thread, NULL);
}
