// A program with all the compiler's protections runs in each mode.
// RUN: hauberk-cc -O1 -D_GNU_SOURCE -fhauberk=max %s -o %t
// RUN: %t | grep -x 'dumpable: 0'
// RUN: %if mount-namespaces %{ traced --mode root %t | grep -x 'dumpable: 0' %}
// RUN: %if unprivileged-namespaces %{ as-user %t -- \
// RUN:   'hauberk run --verifier ptrace --only-needed ./undumpable.c.tmp' \
// RUN:   | grep -x 'dumpable: 0' %}
//
// A limit: with neither root nor a namespace, it stays dumpable.
// RUN: as-user %t -- 'hauberk run --verifier ptrace --only-needed --mode loader \
// RUN:   ./undumpable.c.tmp' 2>&1 | FileCheck %s
// CHECK:      hauberk: the program stays dumpable
// CHECK-NEXT: dumpable: 1
#include "tracing.h"
#include <signal.h>
#include <sys/prctl.h>

__asm__(".pushsection .rodata\n root: .asciz \"/\"\n .popsection");
SITE(look, "lea root(%rip), %rdi\n xor %esi, %esi",
     "mov $" NUMBER(SYS_access) ", %eax");

static volatile sig_atomic_t handled;

static void handle(int signal) { handled = signal; }

int main(void) {
  EXPECT(signal(SIGUSR1, handle) != SIG_ERR);
  pid_t child = fork();
  EXPECT(look() == 0 && raise(SIGUSR1) == 0 && handled == SIGUSR1);
  if (child == 0)
    return 0;
  EXPECT(status_of(child) == 0);
  printf("dumpable: %d\n", prctl(PR_GET_DUMPABLE));
}
