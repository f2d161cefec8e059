// Ends a program that has no shadow stack, so that no test passes for want of one.
#include "testing.h"

#include <immintrin.h>

__attribute__((constructor, target("shstk"))) static void require_one(void) {
  EXPECT(_get_ssp() != 0);
}
