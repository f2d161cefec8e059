// SPDX-License-Identifier: GPL-2.0
// A constant string is covered by content, and the call uses what was verified.
//
// A seccomp listener holds a call between its verification and its work, and
// changes the string just then. So the swap needs no luck.

#include "tracing.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

extern char name[];
__asm__(
    ".section .rodata\n .p2align 12\n name: .asciz \"first\"\n .p2align 12");
#define NAMED(site, call, reg)                                                 \
  SITE(site, "lea name(%rip), %" #reg, "mov $" NUMBER(call) ", %eax")
// One for each way in which the kernel reads a string.
NAMED(look, SYS_access, rdi);
NAMED(new_memfd, SYS_memfd_create, rdi);
NAMED(mount_named, SYS_mount, rdi);
NAMED(stat_named, SYS_newfstatat, rsi);

typedef long call(long, long, long, long, long);

static void rewrite(const char *text) {
  EXPECT(mprotect(name, 1, PROT_READ | PROT_WRITE) == 0);
  memcpy(name, text, strlen(text) + 1);
}

static int listener;

static void *swap_and_release(void *text) {
  struct seccomp_notif held = {0};
  EXPECT(ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &held) == 0);
  // A filter sees the plain call.
  EXPECT(held.data.args[held.data.nr == SYS_newfstatat] == (size_t)name);
  rewrite(text);
  struct seccomp_notif_resp answer = {
      .id = held.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  EXPECT(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0);
  // Later calls of that number must not wait for an answer.
  EXPECT(close(listener) == 0);
  return NULL;
}

// Arranges the swap for the next call of this number.
static void swap_during(int number, char *text) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                          SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter);
  pthread_t thread;
  EXPECT(listener >= 0 &&
         pthread_create(&thread, NULL, swap_and_release, text) == 0);
}

// Each says whether the call used the original string.
static int path_kept(void) {
  swap_during(SYS_access, "missing");
  return ((call *)look)(0, F_OK, 0, 0, 0) == 0;
}

static int memfd_kept(void) {
  swap_during(SYS_memfd_create, "other");
  char path[64], link[64] = "";
  snprintf(path, sizeof path, "/proc/self/fd/%ld",
           ((call *)new_memfd)(0, 0, 0, 0, 0));
  EXPECT(readlink(path, link, sizeof link - 1) > 0);
  return strstr(link, "first") != NULL;
}

static int source_kept(void) {
  EXPECT(unshare(CLONE_NEWNS) == 0);
  swap_during(SYS_mount, "other");
  // The fourth argument is in r10, which a C call does not set.
  register long flags __asm__("r10") = 0, data __asm__("r8") = 0;
  long result, unused = 0;
  __asm__ volatile("sub $128, %%rsp\n call mount_named\n add $128, %%rsp"
                   : "=a"(result), "+D"(unused)
                   : "S"("/sys"), "d"("tmpfs"), "r"(flags), "r"(data)
                   : "rcx", "r11", "memory");
  EXPECT(result == 0);
  return strstr(about(getpid(), "mounts"), "first /sys") != NULL;
}

static int stat_kept(void) {
  long folder = open(".", O_RDONLY), result, unused = 0;
  struct stat status = {0};
  swap_during(SYS_newfstatat, "");
  register long flags __asm__("r10") = AT_EMPTY_PATH;
  __asm__ volatile("sub $128, %%rsp\n call stat_named\n add $128, %%rsp"
                   : "=a"(result), "+S"(unused)
                   : "D"(folder), "d"(&status), "r"(flags)
                   : "rcx", "r11", "memory");
  EXPECT(result == 0);
  return S_ISREG(status.st_mode);
}

static long look_at(const char *path) {
  return enter(past_constants(look), 0, (long)path, F_OK, 0);
}

int main(int argc, char **argv) {
  // From here on, the signature is in the cache. The text may be anywhere.
  char copy[] = "first";
  EXPECT(look_at(name) == 0 && look_at(copy) == 0);

  if (MODE("changed")) {
    rewrite("other");
    EXPECT(look_at(name) == 0);
  } else if (MODE("another")) {
    EXPECT(look_at("other") == 0);
  } else if (MODE("longer")) {
    EXPECT(look_at("first2") == 0);
  } else if (MODE("unreadable")) {
    EXPECT(look_at(NULL) == -EFAULT);
  } else if ((MODE("path") && path_kept()) || (MODE("memfd") && memfd_kept()) ||
             (MODE("source") && source_kept()) ||
             (MODE("stat") && stat_kept())) {
    EXPECT(strcmp(name, "first") != 0);
    return puts("kept") < 0;
  }
  marker();
}
