// A name-service module with a site of its own, which libc loads by itself.
// REQUIRES: namespaces
// RUN: rm -rf %t && mkdir %t && clang %s -o %t/ask
// RUN: clang -shared -fPIC %s -o %t/libnss_own.so.2
// RUN: export LD_LIBRARY_PATH=%t && diverted %t/ask
// RUN: refused getppid hauberk run -- %t/ask | grep -F 'at %t/libnss_own.so.2+0x'
// RUN: diverted hauberk run --include %t -- %t/ask
#include "testing.h"

#include <nss.h>
#include <pwd.h>
#include <sys/syscall.h>

enum nss_status look_up(uid_t user,
                        struct passwd *entry) __asm__("_nss_own_getpwuid_r");

enum nss_status look_up(uid_t user, struct passwd *entry) {
  long result = SYS_getppid;
  __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
  *entry = (struct passwd){.pw_uid = user, .pw_gid = result};
  return NSS_STATUS_SUCCESS;
}

int main(void) {
  EXPECT(__nss_configure_lookup("passwd", "own") == 0);
  struct passwd *entry = getpwuid(1);
  EXPECT(entry && entry->pw_gid == (gid_t)getppid());
  marker();
}
