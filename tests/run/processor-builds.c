// Beside a library, the loader may find a build of it for this processor, and
// takes that instead. Whichever it takes is signed.
// REQUIRES: namespaces, avx2
// RUN: rm -rf %t && mkdir -p %t/lib/glibc-hwcaps/x86-64-v2 %t/lib/glibc-hwcaps/none && cd %t
// RUN: clang -shared -fPIC -DNAME='"plain"' %s -o lib/libwhich.so
// RUN: clang -shared -fPIC -DNAME='"tuned"' %s -o tuned.so
// RUN: clang %s -o program -Llib -lwhich -Wl,-rpath,%t/lib
// RUN: hauberk run --only-needed -- ./program | grep -x plain

// The list of needed files, which that run has cached, is not used again.
// RUN: cp tuned.so lib/glibc-hwcaps/x86-64-v2/libwhich.so && ./program | grep -x tuned
// RUN: for mode in auto loader; do \
// RUN:   hauberk run --only-needed --mode $mode -- ./program | grep -x tuned || exit; done
// RUN: refused getppid hauberk run --only-needed --deny getppid -- ./program \
// RUN:   | grep 'at .*/x86-64-v2/libwhich.so'

// A folder of signed copies has each build, and `verify` looks at them.
// RUN: hauberk keygen -o key && hauberk sign --libraries program -o signed --key key
// RUN: hauberk run --key key -- signed/program | grep -x tuned
// RUN: hauberk verify signed --key key | grep 'x86-64-v2/libwhich.so: signed with this key'

// In LD_LIBRARY_PATH, an empty entry is the current folder, and $ORIGIN the program's.
// RUN: mkdir other && cp tuned.so other/libwhich.so
// RUN: (cd other && LD_LIBRARY_PATH=/none: hauberk run --only-needed -- ../program) | grep -x tuned
// RUN: (cd lib && LD_LIBRARY_PATH='$ORIGIN/other' hauberk run --only-needed -- ../program) | grep -x tuned

// A build for another processor is not forced on this one.
// RUN: mv lib/glibc-hwcaps/x86-64-v2/libwhich.so lib/glibc-hwcaps/none
// RUN: hauberk run --only-needed --mode loader --include lib -- ./program | grep -x plain
#include <stdio.h>
#include <sys/syscall.h>

const char *which(void);

#ifdef NAME
const char *which(void) {
  long result = SYS_getppid;
  __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
  return result >= 0 ? NAME : "failed";
}
#else
int main(void) { puts(which()); }
#endif
