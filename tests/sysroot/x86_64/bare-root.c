// The runtime starts before libc can tell what the processor has. It still
// hides the key where there is no /proc to ask.
// REQUIRES: user-namespaces
// RUN: rm -rf %t && mkdir -p %t/lib && cp %sysroot/usr/lib/libc.so %t/lib/ld-musl-x86_64.so.1
// RUN: for form in -static -static-pie -pie; do \
// RUN:   %cc -O2 $form %s -o %t/program && unshare -Ur --root=%t /program || exit; \
// RUN: done
// RUN: %plain_cc -O2 -static %s -o %t/program
// RUN: status=0; unshare -Ur --root=%t /program || status=$?; [ $status = %if ospke %{0%} %else %{1%} ]
#include <cpuid.h>

int main(void) {
  // With protection keys the key is execute-only, and needs no hiding.
  enum { FEATURES = 7 };
  unsigned unused, features = 0;
  __get_cpuid_count(FEATURES, 0, &unused, &unused, &features, &unused);
  if (features & bit_OSPKE)
    return 0;
  unsigned long hidden_page;
  __asm__("rdgsbase %0" : "=r"(hidden_page));
  return !hidden_page;
}
