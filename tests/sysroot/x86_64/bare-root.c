// The runtime starts before libc can tell what the processor has. It still
// hides the key where there is no /proc to ask.
// REQUIRES: user-namespaces, !ospke
// RUN: rm -rf %t && mkdir -p %t/lib && cp %sysroot/usr/lib/libc.so %t/lib/ld-musl-x86_64.so.1
// RUN: for form in -static -static-pie -pie; do \
// RUN:   %cc -O2 $form %s -o %t/program && unshare -Ur --root=%t /program || exit; \
// RUN: done
// RUN: %plain_cc -O2 -static %s -o %t/program && { unshare -Ur --root=%t /program; [ $? = 1 ]; }

int main(void) {
  unsigned long hidden_page;
  __asm__("rdgsbase %0" : "=r"(hidden_page));
  return !hidden_page;
}
