// Casts and puns, as programs are in the habit of writing them.
// RUN: each-level runs %t %s -rdynamic
#define _GNU_SOURCE 1
#include "handlers.h"

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

int exported(int value) { return value + 3; }
NOINLINE static int four(int value) { return value + 4; }
NOINLINE static int five(int value) { return value + 5; }
NOINLINE static int six(int value) { return value + 6; }
NOINLINE static int length(const char *text) { return (int)strlen(text); }

void *api[] = {(void *)four};
struct generic {
  void (*run)(void);
} generic = {(void (*)(void))six};
union either {
  void *data;
  handler run;
} either;

NOINLINE static void fetch(void **result) { *result = api[0]; }
void *(*volatile look_up)(void *, const char *) = dlsym;

NOINLINE static void *generate(void) {
  static const char code[] = CODE_SEVEN;
  void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, sizeof code);
  EXPECT(mprotect(page, sizeof code, PROT_READ | PROT_EXEC) == 0);
  return page;
}

int main(void) {
  handler slot = (handler)look_up(RTLD_DEFAULT, "exported");
  EXPECT(through(&slot) == 3);
  *(void **)&slot = dlsym(RTLD_DEFAULT, "abs");
  EXPECT(through(&slot) == 0);
  fetch((void **)&slot);
  EXPECT(through(&slot) == 4);
  slot = (handler)OPAQUE((uintptr_t)five);
  EXPECT(through(&slot) == 5);
  either.data = (void *)one;
  EXPECT(through(&either.run) == 1);

  EXPECT(through((handler *)&generic.run) == 6 &&
         ((handler)generic.run)(0) == 6);
  struct generic local = {(void (*)(void))two};
  EXPECT(through((handler *)&local.run) == 2);
  int (*typed)(const char *) = length;
  EXPECT((*(int (**)(void *))OPAQUE(&typed))("four") == 4);

  slot = (handler)generate();
  EXPECT(through(&slot) == 7);
  *(void **)&slot = generate();
  EXPECT(through(&slot) == 7);
  void *code = generate();
  memcpy((void *)&slot, (void *)&code, sizeof slot);
  EXPECT(through(&slot) == 7);
  union either punned;
  punned.data = generate();
  EXPECT(punned.run(0) == 7);

  __asm__(ASM_ADDRESS("exported") : "=r"(slot));
  EXPECT(through(&slot) == 3);
  return 0;
}
