// A signal frame shows a site's registers. They are of no use anywhere else.
// RUN: clang -O1 -D_GNU_SOURCE %s -o %t
//
// The number is hidden, and the site's own instruction takes no plain call.
// RUN: %t show | grep -x 'plain number'
// RUN: traced %t show | grep -x 'hidden number'
// RUN: diverted %t plain
// RUN: refused getpid traced %t plain | grep 'tmp+0x'
//
// One page further on, the lowest 12 bits of the address are the same.
// RUN: diverted %t next-page
// RUN: refused read traced %t next-page | grep 'planted.*wrong signature'
//
// At the very address, for which the tracer has already found an offset.
// RUN: diverted %t same-address
// RUN: refused read traced %t same-address | grep 'planted.*wrong signature'
//
// A limit: the signature is bound to the offset, and not to the file.
// RUN: diverted traced %t same-offset
#include "tracing.h"
#include <signal.h>
#include <ucontext.h>

// The unsigned program's site needs a page that nothing else is on.
__asm__(".text\n .p2align 12");
SITE(take, "mov $" NUMBER(SYS_read) ", %eax", "");
__asm__(".text\n .p2align 12");

static int ends[2];
static greg_t seen[NGREG];

static void watch(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  memcpy(seen, ((ucontext_t *)context)->uc_mcontext.gregs, sizeof seen);
  EXPECT(write(ends[1], "ab", 2) == 2);
}

static long replay(const char *entry) {
  long rax = seen[REG_RAX];
  register long r10 __asm__("r10") = seen[REG_R10];
  register long r8 __asm__("r8") = seen[REG_R8];
  register long r9 __asm__("r9") = seen[REG_R9];
  __asm__ volatile("sub $128, %%rsp\n call *%1\n add $128, %%rsp"
                   : "+a"(rax)
                   : "b"(entry), "D"(seen[REG_RDI]), "S"(seen[REG_RSI]),
                     "d"(seen[REG_RDX]), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return rax;
}

static off_t offset_of(unsigned long address) {
  FILE *maps = fopen("/proc/self/maps", "r");
  EXPECT(maps);
  unsigned long start = 0, end = 0, offset = 0;
  while (address >= end) {
    char line[1024], *rest = line;
    EXPECT(fgets(line, sizeof line, maps));
    start = strtoul(rest, &rest, 16);
    end = strtoul(rest + 1, &rest, 16);
    offset = strtoul(rest + strlen(" r-xp"), NULL, 16);
  }
  EXPECT(fclose(maps) == 0);
  return (off_t)(offset + address - start);
}

int main(int argc, char **argv) {
  struct sigaction action = {.sa_sigaction = watch,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  EXPECT(pipe(ends) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
  if (fork() == 0) {
    await_sleep(getppid());
    _exit(kill(getppid(), SIGUSR1));
  }
  char byte = 0;
  EXPECT(enter((const void *)take, 0, ends[0], (long)&byte, 1) == 1);

  char *site = NULL;
  memcpy((void *)&site, &seen[REG_RIP], sizeof site);
  off_t offset = offset_of(seen[REG_RIP]);
  if (MODE("show"))
    return printf("%s number\n",
                  seen[REG_RAX] == SYS_read ? "plain" : "hidden") < 0;
  if (MODE("plain"))
    EXPECT(enter(site, SYS_getpid, 0, 0, 0) == getpid());
  else if (MODE("same-offset"))
    EXPECT(replay(plant(SYSCALL_RET, offset, NULL)) == 1);
  else
    EXPECT(replay(plant(SYSCALL_RET, offset + getpagesize(),
                        MODE("same-address") ? site : NULL)) == 1);
  marker();
}
