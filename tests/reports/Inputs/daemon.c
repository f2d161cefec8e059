// Takes the steps that its arguments name, as a daemon would.
#include "allow.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

#pragma weak dlopen
#pragma weak dlsym

// Sends a return on to where it was meant to go, as a tracer's hook does.
__attribute__((used, visibility("hidden"))) void *volatile original;
__attribute__((naked)) static void detour(void) {
#ifdef __x86_64__
  __asm__("jmp *original(%rip)");
#else
  __asm__("adrp x16, original; ldr x16, [x16, :lo12:original]; ret x16");
#endif
}

NOINLINE int violate(void) {
  opaque_call();
  original = *return_slot();
  *return_slot() = (void *)detour;
  return OPAQUE(0);
}

static int count_descriptors(void) {
  int count = 0;
  for (int i = 0; i < 64; ++i)
    count += fcntl(i, F_GETFD) >= 0;
  return count;
}

// Closes all descriptors, and gives their numbers to a file of data.
static void reuse_descriptors(const char *path) {
  closefrom(0);
  for (int i = 0; i < 10; ++i)
    open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
}

static void load(const char *path) {
  int (*its_own)(void) =
      (int (*)(void))dlsym(dlopen(path, RTLD_NOW), "violate");
  its_own();
}

static void take(char *step) {
  const char *value = strchrnul(step, '=') + 1;
  if (!strcmp(step, "violate")) {
    violate();
  } else if (!strcmp(step, "violate-and-count")) {
    int before = count_descriptors();
    violate();
    EXPECT(count_descriptors() == before);
  } else if (!strcmp(step, "close")) {
    closefrom(0);
  } else if (!strcmp(step, "filter")) {
    ALLOW_ONLY(BY_PRCTL, SYS_write);
  } else if (!strcmp(step, "no-new-privileges")) {
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  } else if (!strcmp(step, "show-variable")) {
    printf("variable: '%s'\n", getenv("HAUBERK_REPORT"));
  } else if (strstr(step, "reuse=") == step) {
    reuse_descriptors(value);
  } else if (strstr(step, "chdir=") == step) {
    EXPECT(chdir(value) == 0);
  } else if (strstr(step, "chroot=") == step) {
    EXPECT(chroot(value) == 0 && chdir("/") == 0);
  } else if (strstr(step, "overwrite-variable=") == step) {
    char *old = getenv("HAUBERK_REPORT");
    EXPECT(old && strlen(old) == strlen(value));
    memcpy(old, value, strlen(value) + 1);
  } else {
    EXPECT(strstr(step, "load=") == step);
    load(value);
  }
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; ++i)
    take(argv[i]);
  return 0;
}
