// A program with a bug that no canary sees: an unchecked index, which writes
// one word anywhere. For the demo it aims that write at its own return address.

#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((force_align_arg_pointer)) static void marker(void) {
  puts("DIVERTED: the program reached code that nothing calls");
  fflush(stdout);
  _exit(1);
}

static void *table[4];

__attribute__((noinline)) static void set_entry(long index, void *value) {
  *(void *volatile *)&table[index] = value;
}

__attribute__((noinline)) static void greet(int with_bad_index) {
  void **return_address = (void **)__builtin_frame_address(0) + 1;
  set_entry(with_bad_index ? return_address - table : 0, (void *)marker);
  puts("hello");
  fflush(stdout);
}

int main(int argc, char **argv) {
  greet(argc > 1 && strcmp(argv[1], "--bad-index") == 0);
  puts("goodbye");
  return 0;
}
