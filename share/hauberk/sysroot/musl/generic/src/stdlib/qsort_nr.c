// musl passes the comparison to `qsort_r` in a `void *`, which has no tag. Here
// it stays a function, and ignores the third argument.
#include <stdlib.h>

typedef int with_argument(const void *, const void *, void *);

void qsort(void *base, size_t count, size_t size,
           int (*compare)(const void *, const void *)) {
  __qsort_r(base, count, size, (with_argument *)compare, NULL);
}
