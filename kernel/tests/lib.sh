# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What every group's `run` sources. `hauberk kernel test` starts that in an empty folder, with
# HAUBERK, CLANG, ARCH and LOAD_SECONDS set.
set -euo pipefail

GROUP=$(dirname "$(realpath "$0")")
TESTS=$(dirname "$GROUP")

# only_on ARCH: skips the group elsewhere.
only_on() {
  [[ $ARCH == "$1" ]] && return
  echo "ok - all # SKIP only for $1"
  exit 0
}

# need_kernels VARIANT...: builds them now, so that their progress shows.
need_kernels() {
  local variant
  for variant; do
    "$HAUBERK" kernel build --arch "$ARCH" --variant "$variant" >/dev/null
  done
}

# compile NAME SOURCE [FLAG...]: makes the static program ./NAME from a file in the group's folder.
compile() {
  "$CLANG" --target="${ARCH/arm64/aarch64}-linux-gnu" -O2 -Wall -Wextra -Werror -D_GNU_SOURCE \
    -static -fuse-ld=lld -I "$TESTS" -o "$1" "$GROUP/$2" "${@:3}"
}

# boot VARIANT [OPTION...] -- CMD...: leaves the files out, err and console, and sets status.
boot() {
  status=0
  : >console
  "$HAUBERK" kernel boot --arch "$ARCH" --console console --variant "$@" >out 2>err || status=$?
}

# check WHAT CMD...: one test, which passes if the command does. A failure shows the last boot.
check() {
  if "${@:2}"; then
    echo "ok - $1"
  else
    echo "not ok - $1"
    echo "failed: ${*:2}; the last boot's status was ${status-}"
    tail --verbose --lines=15 out err console 2>/dev/null | sed 's/^/  /' || true
  fi
}

# printed REGEX: the last boot succeeded, with such a line of output.
printed() {
  ((status == 0)) && grep -Eq -- "$1" out
}

# logged REGEX: the kernel of the last boot printed such a message.
logged() {
  grep -Eq -- "$1" console
}

# quiet: the last boot succeeded, and its kernel warned of nothing.
quiet() {
  ((status == 0)) && ! logged 'WARNING:|BUG:|Oops|stack-protector'
}

# report_of VARIANT: the path of its list of zeroed allocations.
report_of() {
  echo "$(dirname "$("$HAUBERK" kernel build --arch "$ARCH" --variant "$1")")/zeroed.txt"
}

# panicked REGEX: the kernel of the last boot panicked for such a reason.
panicked() {
  ((status == 2)) && grep -Eq -- "^hauberk: the guest's kernel panicked: .*$1" err
}

# value NAME [FILE]: the second word of the line that starts with the word NAME, in `out` by default.
value() {
  awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }' "${2:-out}"
}

# holds EXPRESSION: arithmetic with fractions, in awk's syntax.
holds() {
  awk "BEGIN { exit !($1) }"
}

OPERATIONS=(getpid read write open pipe select signal fork exec)
# Random addresses change the number of page tables that fork copies.
COUNTING=(--count-instructions --append norandmaps)

# count_instructions FILE VARIANT [OPTION...]: writes "OPERATION INSTRUCTIONS" lines to FILE.
count_instructions() {
  [[ -e counts ]] || compile counts ../counts.c
  boot "${@:2}" "${COUNTING[@]}" -- ./counts
  ((status == 0)) || { cat err >&2 && return 1; }
  cp out "$1"
}

# show_counts FILE...: a table of those.
show_counts() {
  local operation file
  printf '%-18s' "guest instructions" && printf ' %9s' "$@" && echo
  for operation in "${OPERATIONS[@]}"; do
    printf '%-18s' "$operation"
    for file; do printf ' %9s' "$(value "$operation" "$file")"; done
    echo
  done
}

# The canary's sources that QEMU can provide: it has no performance counters for x86.
CANARY_SOURCES=(hardware random)
[[ $ARCH == x86_64 ]] || CANARY_SOURCES+=(counter)
