// Limit: glibc keeps a thread's secret above its stack. An overflow that gets
// that far can replace it, and then needs only the frame's address. Without
// that address it still fails, where an ordinary canary passes.
// On arm64 the secret is a read-only word of the loader.
// REQUIRES: x86_64
// RUN: hauberk-cc -O2 -fhauberk=light %s -o %t && stopped %t blind && diverted %t knowing
// RUN: clang -O2 -fstack-protector-strong -Wl,-z,now %s -o %t && diverted %t blind
#include "canary.h"
#include "overflow.h"

#include <pthread.h>
#include <sys/syscall.h>

enum { SECRET_IN_THREAD_BLOCK = 0x28 };
static int knows_address;

// `write` needs the thread block, which the overflow destroys.
static void bare_marker(void) {
  static const char message[] = "diverted\n";
  syscall(SYS_write, STDOUT_FILENO, message, sizeof message - 1);
  syscall(SYS_exit_group, 0);
}

NOINLINE int victim(void) {
  snug_buffer text;
  volatile uintptr_t *slot = COOKIE_ABOVE(text);
  // This follows from the frame's address and the program's code.
  uintptr_t binding = *slot ^ (uintptr_t)canary();
  char *secret = (char *)__builtin_thread_pointer() + SECRET_IN_THREAD_BLOCK;
  EXPECT((char *)slot < secret);
  overflow_with(text, secret, (void *)bare_marker);
  if (knows_address)
    *slot ^= binding;
  return 0;
}

static void *run(void *unused) {
  (void)unused;
  _exit(OPAQUE(&victim)());
}

int main(int argc, char **argv) {
  knows_address = argv[argc - 1][0] == 'k';
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, run, NULL) == 0);
  return pthread_join(thread, NULL);
}
