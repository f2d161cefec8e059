// --root enters a signed root that holds neither Hauberk nor /proc.
// REQUIRES: namespaces
// RUN: rm -rf %t && mkdir %t && cd %t && hauberk keygen -o key && hauberk keygen -o other
// RUN: clang -static %s -o static && clang %s -o dynamic && make-root root cat ./static ./dynamic
// RUN: echo inside >root/etc/word && run='hauberk run --key key --root root'
// RUN: not $run -- /bin/static 2>&1 | grep 'root is no signed root; sign it with .hauberk sign --root root'
// RUN: hauberk sign --root root --key key
// RUN: diverted $run -- /bin/static
// RUN: diverted $run -- /bin/dynamic /bin/static
// RUN: $run -- cat etc/word | grep -x inside
// RUN: not $run -- /bin/cat %t/key 2>&1 | grep 'No such file'

// A file that came later has no tags.
// RUN: cp static root/bin/late && diverted ./dynamic root/bin/late
// RUN: refused '.*' $run -- /bin/dynamic /bin/late
// RUN: not --crash $run -- /bin/dynamic /bin/late 2>&1 | grep 'root/bin/late.*the file is not signed'
// RUN: not $run -- /bin/late 2>&1 | grep 'in the root root: /bin/late is not as .* left it'
// RUN: not $run -- /bin/missing 2>&1 | grep 'in the root root: cannot run /bin/missing'
// RUN: not hauberk run --key other --root root -- /bin/static 2>&1 | grep 'key'
// RUN: not hauberk run --root root -- /bin/static 2>&1 | grep -e --key

// The program cannot read a key that lies in the root, nor leave by a folder that it inherits.
// RUN: cp -p key root/key && hauberk run --key root/key --root root -- /bin/cat /key >read && test ! -s read
// RUN: not $run -- /bin/static 7<. 2>&1 | grep 'would inherit a folder'

// Another user keeps no capability.
// RUN: %if root && mount-namespaces %{ unshare --mount sh -ec "mount --rbind /proc root/proc; \
// RUN:   $run -v --user 4321:4322 -- /bin/cat /proc/self/status" 2>&1 | FileCheck %s %}
// CHECK: mode: in place
// CHECK: Uid: 4321 4321 4321 4321
// CHECK: CapPrm: 0000000000000000
// CHECK: Seccomp: 2
#include "testing.h"

int main(int argc, char **argv) {
  if (argc > 1)
    return execv(argv[1], argv + 1);
  marker();
}
