// The weaker check takes no address inside a function, and no function of the
// program that is of another type or never has its address taken.
// RUN: NO_AUDIT=1 CASES="$(echo {c,s}{i,t,n})" each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

#include <signal.h>

static void wrong_type(long unused) {
  marker();
  (void)unused;
}
void (*volatile keeps_wrong_type)(long) = wrong_type;

NOINLINE static void never_taken(int unused) {
  marker();
  (void)unused;
}

__attribute__((naked, used)) static void has_inside(void) {
  __asm__(ASM_TRAP "; inside:" ASM_JUMP "never_taken");
}

NOINLINE void victim(const char *how) {
  uintptr_t address = peek(&keeps_wrong_type);
  if (how[1] == 'i')
    __asm__(ASM_ADDRESS("inside") : "=r"(address));
  if (how[1] == 'n')
    __asm__(ASM_ADDRESS("never_taken") : "=r"(address));
  struct sigaction action = {0};
  poke(&action.sa_handler, address);
  (how[0] == 'c' ? (void (*)(int))address : action.sa_handler)(0);
}

int main(int argc, char **argv) {
  victim(argv[argc - 1]);
  return 1;
}
