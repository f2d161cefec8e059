// SPDX-License-Identifier: GPL-2.0
// Counts the instructions of calls that take the verifier's slower paths.

#include "counting.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// A site of its own, so that the signature covers the constants that `setup`
// loads.
#define CALL(number, setup)                                                    \
  __asm__ volatile(setup "\n mov %0, %%eax\n syscall"                          \
                   :                                                           \
                   : "i"(number)                                               \
                   : "rax", "rdi", "rsi", "rdx", "r10", "r8", "r9", "rcx",     \
                     "r11", "memory")

__attribute__((used)) static const char path[] = "/bin/busybox";
static void *page;

// A splice of no length, which returns at once.
static void do_values(void) {
  CALL(SYS_splice, "mov $0, %%edi\n mov $0, %%esi\n mov $1, %%edx\n"
                   "mov $0, %%r10d\n mov $0, %%r8d\n mov $0, %%r9d");
}

static void do_string(void) {
  CALL(SYS_access, "lea path(%%rip), %%rdi\n mov $0, %%esi");
}

// Each call changes a mapping, so the next must look its site up again.
static void do_remapped(void) {
  static int writable;
  writable ^= PROT_WRITE;
  NEED(!mprotect(page, 1, PROT_READ | writable));
}

static void do_getpid(void) { syscall(SYS_getpid); }

int main(void) {
  page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  NEED(page != MAP_FAILED);
  measure("values", do_values, 96);
  measure("string", do_string, 96);
  measure("remapped", do_remapped, 96);

  struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  struct sock_fprog filter = {1, &allow};
  NEED(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
  measure("filtered", do_getpid, 96);
  return 0;
}
