// Memory cannot become code, unless the user allows it.
// RUN: clang %s -o %t && diverted %t
// RUN: hauberk run -- %t | grep -x 'Permission denied'
// RUN: diverted hauberk run --allow-jit -- %t
#include "sites.h"

#include <errno.h>

int main(void) {
  char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(page != MAP_FAILED);
  *page = '\xc3'; // ret
  if (mprotect(page, PAGE, PROT_READ | PROT_EXEC) != 0)
    return puts(strerror(errno)) < 0;
  ((void (*)(void))page)();
  marker();
}
