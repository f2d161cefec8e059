#!/bin/sh
# Usage: sign-root.sh KEY OPTION...
# Adds the nginx of the current build tree and its libc to $SCRATCH, and signs that as a root with a new key.
set -eu

key=$1
shift
cp objs/nginx "$SCRATCH"
cp --parents "$(readelf --program-headers objs/nginx | sed -n 's/.*interpreter: \(.*\)]/\1/p')" "$SCRATCH"
# Started by root, nginx looks up the user of its workers.
if [ "$(id -u)" = 0 ]; then
  mkdir "$SCRATCH/etc"
  echo 'root:x:0:0::/:' >"$SCRATCH/etc/passwd"
  echo 'root:x:0:' >"$SCRATCH/etc/group"
fi
hauberk keygen -o "$key"
hauberk sign --root "$SCRATCH" --key "$key" "$@"
