// The guards make no system call but those of the table in docs/guards.md. Each
// case allows what libc needs for it, and in a hardened build its row of that
// table. The last case shows that the filter kills.
// REQUIRES: !qemu-user
// RUN: CASES='jump %if glibc %{ context %} signal edit installers alternate ids cancel thread hidden noticed' \
// RUN:   each-link runs %t %s
// RUN: not --crash %t other
#include "allow.h"
#include "signals.h"

#include <semaphore.h>
#include <setjmp.h>
#include <string.h>
#include <sys/time.h>

__attribute__((weak)) extern const char __hauberk_guards[];
#define OURS(call) (__hauberk_guards ? (call) : SYS_exit_group)

#ifdef __GLIBC__
#define MUSLS_FOR_THREADS
#define MUSLS_FOR_MASKS
#else
#define MUSLS_FOR_THREADS , SYS_membarrier
#define MUSLS_FOR_MASKS , SYS_rt_sigprocmask, SYS_gettid
sighandler_t __sysv_signal(int, sighandler_t);
#endif

#define FOR_RAISING                                                            \
  SYS_gettid, SYS_getpid, SYS_tgkill, SYS_tkill, SYS_rt_sigreturn
#define FOR_EXITING SYS_futex, SYS_madvise, SYS_exit, SYS_rt_sigprocmask
#define FOR_THREADS                                                            \
  FOR_EXITING, SYS_clone3, SYS_clone, SYS_rseq, SYS_set_robust_list,           \
      SYS_brk MUSLS_FOR_THREADS

enum { STACK_SIZE = 256 << 10 };
_Alignas(64) static char stack[STACK_SIZE];
static volatile int count;

static void counter(int number) { count += number > 0; }

static void jump(void) {
  static jmp_buf buffer;
  ALLOW_ONLY(BY_RAW_CALL, SYS_exit_group);
  if (!_setjmp(buffer))
    _longjmp(buffer, 1);
}

static void context(void) {
#ifdef __GLIBC__
  static ucontext_t home, made;
  ALLOW_ONLY(BY_RAW_CALL, SYS_rt_sigprocmask);
  getcontext(&made);
  made.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  made.uc_link = &home;
  makecontext(&made, nothing, 0);
  EXPECT(swapcontext(&home, &made) == 0);
#endif
}

NOINLINE static int descend(int depth) {
  return depth ? OPAQUE(descend(depth - 1)) + 1 : 0;
}

// Many of these land in the key's page.
static void signal_(void) {
  enum { PERIOD_US = 200, SIGNALS = 200, DEPTH = 20 };
  signal(SIGALRM, counter);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}},
            NULL);
  ALLOW_ONLY(BY_RAW_CALL, SYS_rt_sigreturn, OURS(SYS_rt_sigprocmask));
  while (count < SIGNALS)
    descend(DEPTH);
}

static void emulate(int number, siginfo_t *info, void *context) {
  registers_of(context)[PC] += number == info->si_signo ? UNDEFINED_SIZE : 0;
  registers_of(context)[RESULT] = (greg_t)puts;
}

static void edit(void) {
  handle(SIGILL, emulate, SA_SIGINFO);
  ALLOW_ONLY(BY_RAW_CALL, SYS_rt_sigreturn, OURS(SYS_rt_sigprocmask));
  register void *value __asm__(RESULT_REGISTER) = stdout;
  __asm__ volatile(ASM_UNDEFINED : "+r"(value));
  EXPECT(value == (void *)puts);
}

static void installers(void) {
  ALLOW_ONLY(BY_RAW_CALL, SYS_rt_sigaction MUSLS_FOR_MASKS);
  handle(SIGUSR1, emulate, SA_SIGINFO);
  EXPECT(signal(SIGUSR2, counter) == SIG_DFL);
  EXPECT(__sysv_signal(SIGUSR2, SIG_IGN) == counter);
}

static void alternate(void) {
  ALLOW_ONLY(BY_RAW_CALL, SYS_sigaltstack);
  stack_t wanted = {.ss_sp = stack, .ss_size = sizeof stack}, found;
  EXPECT(sigaltstack(&wanted, NULL) == 0 && sigaltstack(NULL, &found) == 0);
  EXPECT(found.ss_sp == stack);
}

static void ids(void) {
  uid_t user = getuid();
  ALLOW_ONLY(BY_RAW_CALL, SYS_setuid, SYS_futex MUSLS_FOR_MASKS);
  EXPECT(setuid(user) == 0);
}

// On a stack of its own, so that libc need not map one.
static pthread_t start(void *(*function)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, sizeof stack);
  EXPECT(pthread_create(&thread, &attributes, function, argument) == 0);
  return thread;
}

static void *join(pthread_t thread) {
  void *result;
  EXPECT(pthread_join(thread, &result) == 0);
  return result;
}

static sem_t started, may_end;

static void *linger(void *unused) {
  sem_post(&started);
  sem_wait(&may_end);
  return unused;
}

static pthread_t start_lingering(void) {
  sem_init(&started, 0, 0);
  sem_init(&may_end, 0, 0);
  pthread_t thread = start(linger, NULL);
  sem_wait(&started);
  return thread;
}

// The first pthread_exit has libc load its unwinder.
static void *leave(void *unused) { pthread_exit(unused); }

static void cancel(void) {
  join(start(leave, NULL));
  pthread_t thread = start_lingering();
  ALLOW_ONLY(BY_RAW_CALL, FOR_RAISING, FOR_EXITING, SYS_rt_sigaction,
             OURS(SYS_sigaltstack));
  EXPECT(pthread_cancel(thread) == 0 && join(thread) == PTHREAD_CANCELED);
  pthread_testcancel();
}

static void *raise_one(void *unused) {
  raise(SIGUSR1);
  return unused;
}

// libc calls rt_sigaction for its first thread.
static void thread(void) {
  signal(SIGUSR1, counter);
  ALLOW_ONLY(BY_RAW_CALL, FOR_THREADS, FOR_RAISING, SYS_rt_sigaction,
             OURS(SYS_sigaltstack));
  join(start(raise_one, NULL));
  EXPECT(count == 1);
}

static void *kernels_stack(void *unused) {
  stack_t found = {0};
  if (__hauberk_guards)
    syscall(SYS_sigaltstack, unused, &found);
  return (void *)found.ss_size;
}

// Later threads need less, and the filter does not cost them their stacks.
static void hidden(void) {
  void *before = join(start(kernels_stack, NULL));
  ALLOW_ONLY(BY_RAW_CALL, FOR_THREADS, OURS(SYS_sigaltstack));
  EXPECT(join(start(kernels_stack, NULL)) == before);
}

static void *filter_and_end(void *unused) {
  ALLOW_ONLY(BY_PRCTL, FOR_THREADS);
  return unused;
}

// Under a filter that the guards saw coming, threads start and end without
// sigaltstack.
static void noticed(void) {
  join(start(filter_and_end, NULL));
  ALLOW_ONLY(BY_PRCTL, FOR_THREADS);
  join(start(idle, NULL));
}

static void other(void) {
  ALLOW_ONLY(BY_RAW_CALL, SYS_exit_group);
  getppid();
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {
      {"jump", jump},     {"context", context},       {"signal", signal_},
      {"edit", edit},     {"installers", installers}, {"alternate", alternate},
      {"ids", ids},       {"cancel", cancel},         {"thread", thread},
      {"hidden", hidden}, {"noticed", noticed},       {"other", other}};
  // The first malloc draws a random number.
  free(OPAQUE(malloc(1)));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    if (strcmp(argv[argc - 1], cases[i].name) == 0) {
      cases[i].run();
      _exit(0);
    }
  return 1;
}
