#!/bin/sh
# A static Go program, with no symbols and no unwind table, and the same with cgo.
ldd cgo | grep libc.so
for verifier in seccomp ptrace; do
  for program in ./workers ./cgo; do
    [ "$(hauberk run --verifier $verifier -- $program 2>&1)" = "child: 8 replies" ]
  done
done
