#!/bin/sh
# The start of the guest's command.
failures=0
trap 'exit $failures' EXIT

check() {
  if "$@" >/tmp/output 2>&1; then
    echo "passed: $*"
  else
    echo "FAILED: $* ${THREADS:+(threads)}"
    tail -n 5 /tmp/output
    failures=1
  fi
}

runs() { timeout 300 "$@"; }

# The kernel's log tells the processor's own check from any other crash.
faults() {
  dmesg -c >/dev/null
  ! "$@" && dmesg | grep 'control protection .*near ret'
}
