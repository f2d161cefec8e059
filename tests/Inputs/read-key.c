// Says whether a load can read the key's page.
#include "key_page.h"
#include "testing.h"

#include <signal.h>

static void fault(int number) {
  static const char message[] = "unreadable\n";
  _exit(number != SIGSEGV ||
        write(STDOUT_FILENO, message, sizeof message - 1) < 0);
}

int main(void) {
  signal(SIGSEGV, fault);
  (void)*(const volatile uint8_t *)key_anchor();
  puts("readable");
  return 0;
}
