#!/bin/sh
# Usage: suite.sh UNIT...
# Runs units of the suite in the current build tree, then shows the alarms in its servers' logs.
set -eu

for unit; do
  set -- "$@" --single "$unit"
  shift
done
# The cache's path is too long for the suite's sockets.
cp -R runtest tests "$SCRATCH"
ln -s "$PWD/src" "$PWD/utils" "$SCRATCH"
cd "$SCRATCH"
trap 'grep -rhI "hauberk: " tests/tmp >&2 || true' EXIT
"$(dirname "$0")/../loopback-only" ./runtest --dont-clean --clients 4 --tags -slow "$@"
