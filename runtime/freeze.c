#include "message.h"
#include "state.h"
#include "system.h"

#include <sys/mman.h>

void __hauberk_freeze(const void *page) {
  long result = SYSCALL(SYS_mprotect, page, KEY_PAGE_SIZE, PROT_READ);
  if (result < 0)
    __hauberk_refuse("the runtime's state cannot be made read-only; allow "
                     "mprotect in the sandbox",
                     result);
}
