// Limit: a corrupt pointer into generated code may be passed on as an argument.
// RUN: hauberk-cc -O2 %s -o %t && diverted %t
#include "handlers.h"
#include "intruder.h"

#include <sys/mman.h>

handler slot = one;

NOINLINE int call(handler run) { return run(0); }

int main(void) {
  static const char jump[] = CODE_JUMP;
  char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, jump, sizeof jump);
  poke(code + sizeof jump, (uintptr_t)marker);
  __builtin___clear_cache(code, code + sizeof jump);
  poke(&slot, (uintptr_t)code);
  return call(slot);
}
