// The functions that own-code.c reads, in this order, or with -DLIBRARY one
// that reads for it.
#include <stdio.h>

#ifdef LIBRARY
long sum_in_library(const unsigned char *bytes, size_t count) {
  long sum = 0;
  while (count--)
    sum += *bytes++;
  return sum;
}
#else
int main(void);

#define FUNCTION(name, factor)                                                 \
  int name(int x) {                                                            \
    for (int i = 0; i < x; ++i)                                                \
      x -= printf("%d %d\n", i * (factor), x ^ i) + main();                    \
    return x + printf("%d\n", x * (factor));                                   \
  }

FUNCTION(first, 3)
FUNCTION(between, 5)
FUNCTION(second, 7)
#endif
