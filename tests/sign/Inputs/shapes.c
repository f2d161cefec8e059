// Runs the sites of shapes.S, and calls that switch or share stacks.
#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

int keeps_state(void), keeps_upper_half(void), keeps_across_vfork(void),
    moves_neighbours(void), has_no_room(int), sets_low_byte(void),
    reuses_tested(long), has_jump_table(int);
extern const unsigned char table_in_text[];

static volatile sig_atomic_t handled;
static void handle(int number) { handled = number; }
static void *echo(void *value) { return value; }

// Its numbers are those of its callers.
__attribute__((noinline)) static long wrapper(long number) {
  __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11");
  return number;
}

static void run_threads_and_children(void) {
  pthread_t thread;
  void *result = NULL;
  EXPECT(pthread_create(&thread, NULL, echo, &thread) == 0);
  // Every thread is made to do this.
  EXPECT(setgid(getgid()) == 0);
  EXPECT(pthread_join(thread, &result) == 0 && result == &thread);

  pid_t child;
  char *none[] = {"", NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  EXPECT(posix_spawn(&child, "/no/such/file", &actions, NULL, none, none) != 0);
}

int main(void) {
  EXPECT(keeps_state() && keeps_upper_half() && keeps_across_vfork());
  EXPECT(moves_neighbours() && has_no_room(0) && has_no_room(1));
  EXPECT(sets_low_byte() && reuses_tested(0));
  EXPECT(has_jump_table(0) && has_jump_table(1));
  EXPECT(table_in_text[2] == 0x0f && table_in_text[3] == 0x05);
  EXPECT(wrapper(SYS_getpid) == getpid() && wrapper(SYS_getuid) == getuid());
  EXPECT(signal(SIGUSR1, handle) != SIG_ERR && !raise(SIGUSR1) && handled);
  run_threads_and_children();
  puts("all well");
  return 0;
}
