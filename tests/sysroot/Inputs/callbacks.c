// Gives libc each kind of callback, and has it use each of its own.
#include "testing.h"

#include <aio.h>
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <link.h>
#include <netdb.h>
#include <pthread.h>
#include <sched.h>
#include <search.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <wchar.h>

static _Atomic int calls;
static void count(void) { ++calls; }
static void count_for(void *unused) { (void)unused, ++calls; }

// Expects that the statement leads to at least one call.
#define CALLS(...)                                                             \
  do {                                                                         \
    calls = 0;                                                                 \
    __VA_ARGS__;                                                               \
    EXPECT(calls);                                                             \
  } while (0)

struct item {
  int key;
  void (*use)(void);
};

static int compare(const void *a, const void *b) {
  const struct item *first = a, *second = b;
  first->use();
  return first->key - second->key;
}
static int compare_with(const void *a, const void *b, void *unused) {
  (void)unused;
  return compare(a, b);
}
static void visit(const void *node, VISIT order, int depth) {
  (void)order, (void)depth;
  (*(struct item *const *)node)->use();
}

static void arrays(void) {
  enum { COUNT = 100 };
  struct item *items = calloc(COUNT, sizeof *items);
  EXPECT(items);
  for (int i = 0; i < COUNT; ++i)
    items[i] = (struct item){i * 37 % COUNT, count};
  CALLS(qsort(items, COUNT, sizeof *items, compare));
  // libc's own copy must carry the tags, in a block and in a mapping.
  for (size_t size = 1 << 12; size <= 1 << 22; size *= 4) {
    struct item *grown = realloc(items, size);
    EXPECT(grown);
    items = grown;
  }
  CALLS(qsort_r(items, COUNT, sizeof *items, compare_with, NULL));
  EXPECT(bsearch(&items[7], items, COUNT, sizeof *items, compare) == &items[7]);
  void *tree = NULL;
  for (int i = 0; i < COUNT; ++i)
    EXPECT(tsearch(&items[i], &tree, compare));
  CALLS(twalk(tree, visit));
  CALLS(tdestroy(tree, count_for));
  free(items);
}

static ssize_t give(void *cookie, char *bytes, size_t size) {
  count_for(cookie);
  memset(bytes, 'x', size);
  return (ssize_t)size;
}
static int finish(void *cookie) { return count_for(cookie), 0; }

static void streams(void) {
  FILE *file = fopencookie(
      NULL, "r", (cookie_io_functions_t){.read = give, .close = finish});
  CALLS(EXPECT(file && fgetc(file) == 'x'));
  CALLS(EXPECT(fclose(file) == 0));

  char *text, word[8];
  size_t size;
  file = open_memstream(&text, &size);
  EXPECT(file && fprintf(file, "%s %g", "pi", 3.5) > 0 && fclose(file) == 0);
  file = fmemopen(text, size, "r");
  EXPECT(file && fseek(file, 0, SEEK_SET) == 0 &&
         fscanf(file, "%7s", word) == 1 && fclose(file) == 0);
  EXPECT(strtod(text + 3, NULL) == 3.5 && sscanf(text, "%7s", word) == 1);
  free(text);
  wchar_t wide[8];
  EXPECT(swprintf(wide, 8, L"%d", 42) == 2 && wcstol(wide, NULL, 10) == 42);
  file = tmpfile();
  EXPECT(file && freopen("/dev/null", "w", file) && fputs("x", file) >= 0 &&
         fclose(file) == 0);
}

static int choose(const struct dirent *entry) {
  return count(), *entry->d_name == '.';
}
static int walk(const char *path, const struct stat *status, int kind) {
  (void)path, (void)status, (void)kind;
  return count(), 1;
}
static int forgive(const char *path, int error) {
  (void)path, (void)error;
  return count(), 0;
}
static int list(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)module, (void)size;
  return count_for(unused), 0;
}

static void lookups(void) {
  struct dirent **entries;
  CALLS(EXPECT(scandir("/", &entries, choose, alphasort) >= 2));
  CALLS(ftw("/", walk, 4));
  glob_t found;
  CALLS(glob("/dev/null/*", 0, forgive, &found));
  CALLS(dl_iterate_phdr(list, NULL));
  struct addrinfo *address;
  EXPECT(getaddrinfo(NULL, "80", NULL, &address) == 0);
  freeaddrinfo(address);
  struct timespec now;
  EXPECT(clock_gettime(CLOCK_MONOTONIC, &now) == 0 && sched_getcpu() >= 0);
  EXPECT(clock_gettime(OPAQUE(1 << 20), &now) < 0);
}

static sem_t done;
static pthread_key_t key;
static void *wait_for_good(void *unused) {
  pthread_cleanup_push(count_for, unused);
  EXPECT(pthread_setspecific(key, &key) == 0 && sem_post(&done) == 0);
  for (;;)
    pause();
  pthread_cleanup_pop(0);
}
static int run_briefly(void *unused) { return count_for(unused), 0; }
static void notify(union sigval unused) { (void)unused, sem_post(&done); }
static void await(void) {
  while (sem_wait(&done))
    ;
}

static void threads(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  CALLS(pthread_once(&once, count));
  EXPECT(sem_init(&done, 0, 0) == 0 &&
         pthread_key_create(&key, count_for) == 0);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, wait_for_good, NULL) == 0);
  await();
  // Each thread makes this call, in a handler of libc's.
  EXPECT(setgid(getgid()) == 0);
  calls = 0;
  EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
  EXPECT(calls == 2);
  thrd_t other;
  CALLS(EXPECT(thrd_create(&other, run_briefly, NULL) == thrd_success &&
               thrd_join(other, NULL) == thrd_success));

  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_notify_function = notify};
  timer_t timer;
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
         timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1}},
                       NULL) == 0);
  await();
  static char byte;
  static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
  request.aio_fildes = open("/dev/zero", O_RDONLY);
  request.aio_sigevent = event;
  EXPECT(aio_read(&request) == 0);
  await();
  EXPECT(lio_listio(LIO_NOWAIT, (struct aiocb *[]){NULL}, 1, &event) == 0);
  await();
}

static void on_signal(int number) { (void)number, ++calls; }
static void on_signal_with(int number, siginfo_t *about, void *context) {
  (void)about, (void)context;
  on_signal(number);
}

static void signals(void) {
  struct sigaction old,
      action = {.sa_sigaction = on_signal_with, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  CALLS(raise(SIGUSR1));
  EXPECT(signal(SIGUSR1, on_signal) != SIG_ERR);
  CALLS(raise(SIGUSR1));
  EXPECT(sigaction(SIGUSR1, NULL, &old) == 0);
  CALLS(old.sa_handler(0));
  CALLS(signal(SIGUSR1, SIG_DFL)(0));
}

static void succeeds(pid_t child) {
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void processes(void) {
  pid_t child;
  char *arguments[] = {"true", NULL};
  EXPECT(posix_spawnp(&child, "true", NULL, NULL, arguments, environ) == 0);
  succeeds(child);
  EXPECT(posix_spawn(&child, "/bin/true", NULL, NULL, arguments, environ) == 0);
  succeeds(child);
  // NOLINTNEXTLINE(bugprone-command-processor): it saves and restores handlers
  EXPECT(system("exit 0") == 0);
  EXPECT(pthread_atfork(count, count, count) == 0 && at_quick_exit(count) == 0);
  CALLS(child = fork());
  if (!child)
    quick_exit(0);
  succeeds(child);
}

static void say_exit(void) { puts("atexit"); }
__attribute__((constructor)) static void construct(void) { count(); }
__attribute__((destructor)) static void destruct(void) { puts("destructor"); }
// glibc passes arguments to such a function, so programs declare them.
static void construct_by_table(int argc) { (void)argc, ++calls; }
__attribute__((section(".init_array"),
               used)) static void (*entry)(int) = construct_by_table;

int main(void) {
  EXPECT(calls == 2);
  arrays();
  streams();
  lookups();
  signals();
  processes();
  threads();
  return atexit(say_exit);
}
