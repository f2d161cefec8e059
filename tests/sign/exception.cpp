// A signal handler throws through the stub that the program waits in.
// RUN: %fresh
// RUN: g++ -O2 -fnon-call-exceptions -static %s -o program
// RUN: run-signed program | grep -x caught
//
// The control: without the stubs' unwind entries, the exception finds no way.
// RUN: overwrite-section signed/program .hauberk.eh_frame_hdr
// RUN: not --crash signed/program
#include <csignal>
#include <cstdio>
#include <sys/time.h>
#include <unistd.h>

namespace {
volatile bool waits;

void interrupt(int number) {
  if (waits)
    throw number;
}

struct Cleanup {
  bool &done;
  ~Cleanup() { done = true; }
};
} // namespace

int main() {
  const itimerval often = {{0, 20000}, {0, 20000}};
  bool cleaned = false;
  std::signal(SIGALRM, interrupt);
  try {
    const Cleanup cleanup{cleaned};
    setitimer(ITIMER_REAL, &often, nullptr);
    waits = true;
    pause();
  } catch (int number) {
    waits = false;
    std::puts(cleaned && number == SIGALRM ? "caught" : "wrong");
  }
}
