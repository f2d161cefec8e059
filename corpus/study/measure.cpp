// Usage: EXPERIMENT KIND NUMBER CALLS
// Prints the time of one call of an experiment's function, from batches of
// CALLS.

#include "measure.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

__attribute__((aligned(64))) void fill(int *buffer, int length) {
  for (int index = 0; index < length; index++)
    buffer[index] = 1;
}

// A cookie here, or in the caller, would move the timed loop and its frame.
__attribute__((noinline, no_stack_protector)) static double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * double(time.tv_sec) + double(time.tv_nsec);
}

__attribute__((noinline, aligned(64))) static double
time_calls(Function function, int calls) {
  double start = now();
  for (int call = 0; call < calls; call++)
    function();
  return now() - start;
}

// The fastest of many short batches counts, which leaves out interrupts.
int main(int argc, char **argv) {
  constexpr int BATCHES = 100;
  auto number = [argv](int at) { return int(strtol(argv[at], nullptr, 10)); };
  Function function = argc == 4 ? choose(argv[1], number(2)) : nullptr;
  if (!function || number(3) < 1) {
    fputs("usage: EXPERIMENT KIND NUMBER CALLS\n", stderr);
    return 2;
  }
  double fastest = time_calls(function, number(3));
  for (int batch = 1; batch < BATCHES; batch++)
    fastest = std::min(fastest, time_calls(function, number(3)));
  printf("%.3f ns\n", fastest / number(3));
  return 0;
}
