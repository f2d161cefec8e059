#include "state.h"

#include "message.h"
#include "system.h"

#include <sys/mman.h>

_Static_assert(offsetof(struct state, regions) == STATE_REGIONS &&
                   offsetof(struct state, region_count) == STATE_REGION_COUNT,
               "the assembly must find the fields");

static struct hints no_hints;

struct state __hauberk_state = {.hints = &no_hints};

void __hauberk_freeze(const void *page) {
  long result = SYSCALL(SYS_mprotect, page, KEY_PAGE_SIZE, PROT_READ);
  if (result < 0)
    __hauberk_refuse("the runtime's state cannot be made read-only; allow "
                     "mprotect in the sandbox",
                     result);
}
