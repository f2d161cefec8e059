// In a root that was signed in place, the launcher needs no namespace and follows exec.
// REQUIRES: root, mount-namespaces
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: clang -D_GNU_SOURCE %s -o hidden && clang -D_GNU_SOURCE %s -DIMPORTS -o imports && clang -D_GNU_SOURCE -static %s -DIMPORTS -o static
// RUN: make-root root hauberk sh cat ./hidden ./imports ./static && hauberk keygen -o root/key
// RUN: echo 'web:x:4321:4322::/:' >root/etc/passwd && run='in-container root /bin/hauberk run --key /key'
// RUN: not $run --user web -- /bin/imports 2>&1 | grep 'is not signed'

// It is signed from within, as in a Dockerfile.
// RUN: in-container root /bin/hauberk sign --root / --key /key | grep '^/: 3 files signed'
// RUN: in-container root /bin/hauberk verify / --key /key && cmp root/bin/hauberk $(command -v hauberk)
// RUN: $run -v --user web -- /bin/sh -c '/bin/cat /proc/self/status' 2>&1 | FileCheck %s
// CHECK: mode: in place
// CHECK: Uid: 4321 4321 4321 4321
// CHECK: Gid: 4322 4322 4322 4322
// CHECK: CapPrm: 0000000000000000
// CHECK: Seccomp: 2
// RUN: diverted $run --user web -- /bin/sh -c '/bin/static'

// Each process holds only its own calls, also those that go through syscall().
// RUN: offset=$(nm -D $(find root -name libc.so.6) | awk '/ getsid@/ { print $1 }')
// RUN: diverted in-container root /bin/hidden $offset
// RUN: refused getsid $run --user web -- /bin/sh -c "exec /bin/hidden $offset"
// RUN: diverted $run --user web -- /bin/sh -c "/bin/imports $offset"
// RUN: $run --list -- /bin/imports | grep -cE '^(getsid|getpgrp) ' | grep -x 2
// RUN: $run --list -- /bin/hidden | not grep -E '^(getsid|getpgrp) '

// A file that came later has no tags.
// RUN: cp static root/bin/late && diverted in-container root /bin/late
// RUN: refused '.*' $run --user web -- /bin/sh -c 'exec /bin/late'
// RUN: cp hidden root/bin/late && not $run --user web -- /bin/late 2>&1 | grep 'late is not as .* left it'
// RUN: cp hidden root/bin/imports && not $run --user web -- /bin/imports 2>&1 | grep 'imports is not as'

// The program cannot read the key.
// RUN: in-container root /bin/cat /key | grep hauberk-key
// RUN: not $run --user web -- /bin/cat /key 2>&1 | grep 'Permission denied'
// RUN: not $run --user web -- /bin/cat /proc/self/fd/7 7<root/key 2>&1 | grep 'No such file'
// RUN: not $run -- /bin/cat /key 2>&1 | grep 'could read the key file /key; .* --user'
// RUN: not $run --user 0:0 -- /bin/cat /key 2>&1 | grep 'could read the key file'
// RUN: not $run --user nobody -- /bin/cat 2>&1 | grep "'nobody' is not known"
// RUN: mv root/key key && cat key | diverted in-container root /bin/hauberk run --key /proc/self/fd/0 -- /bin/static

// Deleting the manifest does not turn the checks off.
// RUN: mv key root && rm root/hauberk.manifest
// RUN: not $run --user web -- /bin/imports 2>&1 | grep 'hauberk.manifest is missing'
#include "testing.h"

#include <link.h>
#include <string.h>
#include <sys/syscall.h>

static int call_in_libc(struct dl_phdr_info *module, size_t size,
                        void *offset) {
  (void)size;
  if (strstr(module->dlpi_name, "libc.so"))
    ((int (*)(int))(module->dlpi_addr + strtoul(offset, NULL, 16)))(0);
  return 0;
}

int main(int argc, char **argv) {
#ifdef IMPORTS
  getsid(0);
  syscall(SYS_getcpu, NULL, NULL, NULL);
  syscall(SYS_getpgrp);
#endif
  if (argc > 1)
    dl_iterate_phdr(call_in_libc, argv[1]);
  marker();
}
