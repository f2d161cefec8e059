// Prints its process id, and waits for the end of its input.

#include <stdio.h>
#include <unistd.h>

int main(void) {
  printf("%d\n", getpid());
  return fflush(stdout) != 0 || getchar() != EOF;
}
