#!/bin/sh
# musl, whose loader is its libc, and which cancels a call by the address at which it stands.
for program in ./static ./dynamic; do
  for option in --mode=unprivileged --mode=loader --verifier=ptrace; do
    [ "$(hauberk run $option -- $program 2>&1)" = cancelled ]
  done
done
