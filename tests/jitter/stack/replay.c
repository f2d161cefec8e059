// A frame that has spilled is put back, at its address, during the next call.
// RUN: hauberk-cc -O2 -DSPILLS %s -o %t && %t | grep 'replays: all'
// RUN: hauberk-cc -O2 -fhauberk=max -DSPILLS %s -o %t && %t | grep 'replays: few (0 of'
//
// On arm64 `trial` then fills the window itself, and so shifts nothing.
// RUN: %if aarch64 %{ not hauberk audit --require jitter %t && hauberk-cc -O2 -fhauberk=max %s -o %t %}
// RUN: hauberk audit --require max %t
#include "replayed_frame.h"
#include "shares.h"

#include <sys/prctl.h>
#include <sys/wait.h>

NOINLINE static void trial(void) {
  victim();
  if (calls != 1)
    _exit(0);
  victim();
  _exit(1);
}

int main(void) {
  prctl(PR_SET_DUMPABLE, 0); // a replay that misses may crash
  int hits = 0;
  for (int i = 0; i < TRIALS; ++i) {
    if (fork() == 0) {
      close(STDERR_FILENO);
      trial();
    }
    int status = 0;
    EXPECT(wait(&status) > 0);
    hits += status == 0;
  }
  print_share("replays", hits);
}
