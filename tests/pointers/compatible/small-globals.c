// LLVM may merge small globals into one. Their pointers must still be signed.
// RUN: for level in -O3 -Oz '-O3 -flto -fuse-ld=lld'; do hauberk-cc $level %s -o %t && %t || exit; done
#include "handlers.h"

static volatile int before = 1;
static volatile handler first = one, second = one;

int main(void) { return before + first(0) + second(0) - 3; }
