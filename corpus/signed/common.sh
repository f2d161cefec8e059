#!/bin/sh
# What the scripts for servers share.

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# Repeats a command until it succeeds, for at most a minute.
await() {
  tries=600
  until "$@"; do
    [ $((tries -= 1)) -gt 0 ] || return 1
    sleep 0.1
  done
}

is_filtered() {
  grep -q '^Seccomp:.2' "/proc/$1/status" && grep -q -E -e '--xp .*/(libc.so|ld-musl)' "/proc/$1/maps"
}

# A daemon's zombie may stay, in a container whose first process reaps none.
has_ended() {
  ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}
