// Usage: calls NAME
// For each byte on its standard input it makes a batch of calls, and
// writes the time of one as a double. See beside.c.
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 500, BLOCK = 4096 };

static char block[BLOCK];
static int zeros, sink;

// For calls that libc would not make, or not with constant arguments.
static inline __attribute__((always_inline)) void
call(long number, long first, long second, long third, long fourth) {
  register long r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third), "r"(r10)
                   : "rcx", "r11", "memory");
}

static void run_getpid(void) { (void)getpid(); }
static void run_gettimeofday(void) {
  call(SYS_gettimeofday, (long)block, 0, 0, 0);
}
static void run_read(void) { (void)!read(zeros, block, BLOCK); }
static void run_write(void) { (void)!write(sink, block, BLOCK); }
static void run_select(void) {
  select(0, NULL, NULL, NULL, &(struct timeval){0});
}
static void run_brk(void) { call(SYS_brk, 0, 0, 0, 0); }
static void run_getppid(void) { (void)getppid(); }
static void run_two_blocks(void) {
  call(SYS_rt_sigprocmask, SIG_BLOCK, 0, 0, sizeof(long));
}

static const struct {
  const char *name;
  void (*run)(void);
} KINDS[] = {{"getpid", run_getpid},   {"gettimeofday", run_gettimeofday},
             {"read", run_read},       {"write", run_write},
             {"select", run_select},   {"brk", run_brk},
             {"getppid", run_getppid}, {"two-blocks", run_two_blocks}};

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int measure(void (*run)(void)) {
  for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
    double start = nanoseconds();
    for (int i = 0; i < CALLS; i++)
      run();
    double time = (nanoseconds() - start) / CALLS;
    if (write(STDOUT_FILENO, &time, sizeof time) != sizeof time)
      return 2;
  }
  return 0;
}

int main(int argc, char **argv) {
  zeros = open("/dev/zero", O_RDONLY);
  sink = open("/dev/null", O_WRONLY);
  if (argc != 2 || zeros < 0 || sink < 0)
    return 2;
  for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++)
    if (strcmp(argv[1], KINDS[i].name) == 0)
      return measure(KINDS[i].run);
  return 2;
}
