// What the tests of the tracer share. Each program misuses only itself.
#ifndef TRACING_H
#define TRACING_H

#include "testing.h"
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)

// A function whose call has constants. They are loaded in its first
// `SKIPPABLE` bytes, so a caller can jump past them, and the signer's jump to
// its stub falls on the no-ops that follow.
#define SKIPPABLE 16
#define SITE(name, constants, rest)                                            \
  long name();                                                                 \
  __asm__(".text\n .p2align 4\n .globl " #name "\n" #name ":\n"                \
          ".cfi_startproc\n" constants "\n .p2align 4\n" rest "\n"             \
          ".fill 8, 1, 0x90\n syscall\n .fill 8, 1, 0x90\n ret\n"              \
          ".cfi_endproc\n")

// Makes a call with these registers, by entering the code at `entry`.
static inline long enter(const void *entry, long rax, long rdi, long rsi,
                         long rdx) {
  __asm__ volatile("sub $128, %%rsp\n call *%4\n add $128, %%rsp"
                   : "+a"(rax), "+D"(rdi), "+S"(rsi), "+d"(rdx)
                   : "b"(entry)
                   : "rcx", "r8", "r9", "r10", "r11", "memory");
  return rax;
}

static inline const char *past_constants(long (*site)()) {
  return (const char *)OPAQUE(site) + SKIPPABLE;
}

// Maps code that no signer has seen, at this offset of a file. If `place` is
// not null, the code replaces what is there.
static inline const char *plant(const char *code, off_t offset, char *place) {
  long within = offset % getpagesize();
  int file = memfd_create("planted", 0);
  EXPECT(pwrite(file, code, strlen(code), offset) > 0);
  char *page =
      mmap(place ? place - within : NULL, within + strlen(code),
           PROT_READ | PROT_EXEC, MAP_PRIVATE | (place ? MAP_FIXED : 0), file,
           offset - within);
  EXPECT(page != MAP_FAILED);
  return page + within;
}

#define SYSCALL_RET "\x0f\x05\xc3"
#define INT80_RET "\xcd\x80\xc3"

// The start of a file of /proc, valid until the thread's next use.
static inline const char *about(pid_t thread, const char *name) {
  static _Thread_local char text[4096];
  snprintf(text, sizeof text, "/proc/%d/%s", thread, name);
  int file = open(text, O_RDONLY);
  EXPECT(file >= 0);
  ssize_t size = read(file, text, sizeof text - 1);
  EXPECT(size > 0 && close(file) == 0);
  text[size] = 0;
  return text;
}

// S for a thread that sleeps in a call, t for one that a tracer holds.
static inline char state(pid_t thread) {
  return strrchr(about(thread, "stat"), ')')[2];
}

static inline void await_sleep(pid_t thread) {
  while (state(thread) != 'S')
    sched_yield();
}

static inline int status_of(pid_t child) {
  int status = 0;
  EXPECT(child > 0 && waitpid(child, &status, __WALL | WUNTRACED) == child);
  return status;
}

#define MODE(name) (argc > 1 && strcmp(argv[1], name) == 0)

#endif
