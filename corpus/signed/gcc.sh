#!/bin/sh
# gcc and its passes give the same program, which runs in the same command.
gcc -O2 -o plain calls.c
hauberk run -- sh -ec 'gcc -O2 -o signed calls.c; echo | ./signed read >figures'
cmp plain signed
# This one was built by the compiler under test.
echo | hauberk run -- ./calls two-blocks >>figures
[ "$(wc -c <figures)" = 16 ]
