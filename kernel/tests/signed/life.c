// SPDX-License-Identifier: GPL-2.0
// Who gets a key, who inherits it, and how long the cache trusts an address.

#include "prctl.h"
#include "tracing.h"
#include <pthread.h>

SITE(own_id, "mov $" NUMBER(SYS_getpid) ", %eax", "");

enum { NOBODY = 65534, FLOOD = 1000 };

static int set_key(long mode, const void *key, long size) {
  return prctl(PR_SET_SYSCALL_SIG, mode, key, size, 0L) ? errno : 0;
}

static int get_mode(void) { return prctl(PR_GET_SYSCALL_SIG, 0L, 0L, 0L, 0L); }

static const char some_key[KEY_SIZE] = "some key";

// Runs with no verifier.
static void check_interface(void) {
  EXPECT(get_mode() == PR_SYSCALL_SIG_OFF);
  EXPECT(set_key(PR_SYSCALL_SIG_OFF, some_key, KEY_SIZE) == EINVAL);
  EXPECT(set_key(PR_SYSCALL_SIG_LOG + 1, some_key, KEY_SIZE) == EINVAL);
  EXPECT(set_key(PR_SYSCALL_SIG_KILL, some_key, KEY_SIZE - 1) == EINVAL);
  EXPECT(set_key(PR_SYSCALL_SIG_KILL, NULL, KEY_SIZE) == EFAULT);
  EXPECT(setuid(NOBODY) == 0);
  EXPECT(set_key(PR_SYSCALL_SIG_KILL, some_key, KEY_SIZE) == EACCES);
  EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
  EXPECT(set_key(PR_SYSCALL_SIG_KILL, some_key, KEY_SIZE) == 0);
  EXPECT(get_mode() == PR_SYSCALL_SIG_KILL);
  EXPECT(set_key(PR_SYSCALL_SIG_LOG, some_key, KEY_SIZE) == EBUSY);
  char buffer[KEY_SIZE];
  EXPECT(prctl(PR_GET_SYSCALL_SIG, buffer, sizeof buffer, 0L, 0L) < 0);
}

static void *call_unsigned(void *unused) {
  EXPECT(enter(plant(SYSCALL_RET, 0, NULL), SYS_getpid, 0, 0, 0) == getpid());
  marker();
  return unused;
}

// Makes every mapping of this program's code writable, the stubs' too.
static void make_code_writable(void) {
  char *line = strdup(about(getpid(), "maps"));
  for (line = strtok(line, "\n"); line; line = strtok(NULL, "\n")) {
    char *rest, *start = NULL;
    size_t from = strtoul(line, &rest, 16), to = strtoul(rest + 1, &rest, 16);
    memcpy((void *)&start, &from, sizeof start);
    if (rest[3] == 'x' && strstr(rest, "life"))
      // NOLINTNEXTLINE(*MmapWriteExec): that is the misuse.
      EXPECT(!mprotect(start, to - from, PROT_READ | PROT_WRITE | PROT_EXEC));
  }
}

static void *churn(void *unused) {
  for (int round = 0; round < FLOOD; round++) {
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(page != MAP_FAILED && own_id() == getpid() && !munmap(page, 1));
  }
  return unused;
}

static void in_threads(int count, void *(*routine)(void *)) {
  pthread_t threads[count];
  for (int i = 0; i < count; i++)
    EXPECT(pthread_create(&threads[i], NULL, routine, NULL) == 0);
  for (int i = 0; i < count; i++)
    EXPECT(pthread_join(threads[i], NULL) == 0);
}

int main(int argc, char **argv) {
  if (MODE("interface")) {
    check_interface();
  } else if (MODE("churn")) {
    in_threads(4, churn);
  } else if (MODE("flood")) {
    const char *planted = plant(SYSCALL_RET, 0, NULL);
    for (int round = 0; round < FLOOD; round++)
      EXPECT(enter(planted, SYS_getpid, 0, 0, 0) == getpid());
  } else if (MODE("writable")) {
    EXPECT(own_id() == getpid());
    make_code_writable();
    EXPECT(own_id() == getpid());
    marker();
  } else if (MODE("thread")) {
    in_threads(1, call_unsigned);
  } else if (MODE("child")) {
    pid_t child = fork();
    if (!child)
      call_unsigned(NULL);
    int status = status_of(child);
    return WIFSIGNALED(status) ? kill(getpid(), WTERMSIG(status)) : status;
  } else if (MODE("exec")) {
    return execl(argv[0], argv[0], "thread", NULL);
  } else if (MODE("revoke")) {
    set_key(PR_SYSCALL_SIG_OFF, some_key, KEY_SIZE);
    set_key(PR_SYSCALL_SIG_LOG, some_key, KEY_SIZE);
    call_unsigned(NULL);
  } else {
    return 1;
  }
  return puts("done") < 0;
}
