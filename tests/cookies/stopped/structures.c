// A structure with no array is out of any array's way, even if it is a buffer
// itself, and even if the array stands beside a pointer.
// RUN: hauberk-cc -fhauberk=none %s -o %t && diverted %t alone && diverted %t beside
// RUN: for level in -O0 -O2; do hauberk-cc -fhauberk=light $level %s -o %t && \
// RUN:   stopped %t alone && stopped %t beside || exit; done
#include "overflow.h"

struct actions {
  void (*run)(void);
  void *argument;
};
struct rights {
  int user, group, is_admin;
};

NOINLINE void escape(void *local) { (void)OPAQUE(local); }

// Each comes before and after the arrays, whichever way the compiler sorts.
#define LOCALS(n)                                                              \
  struct actions actions##n = {nothing, NULL};                                 \
  struct rights rights##n = {0};                                               \
  escape(&actions##n), escape(&rights##n)
#define USE(n) (rights##n.is_admin ? marker : actions##n.run)()

NOINLINE int victim(int alone) {
  LOCALS(1);
  char text[32];
  struct {
    void *peer;
    char line[64];
  } connection;
  LOCALS(2);
  escape(text), escape(&connection);
  overflow_with(alone ? text : connection.line, return_slot() - 1,
                (void *)marker);
  USE(1), USE(2);
  return OPAQUE(0);
}

int main(int argc, char **argv) { _exit(victim(argv[argc - 1][0] == 'a')); }
