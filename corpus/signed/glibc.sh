#!/bin/sh
# Debian 13's libc, which sends all cancellable calls through one site.
libraries=$PWD/x86_64-linux-gnu
new() {
  hauberk run --include "$libraries" -- \
    timeout 60 "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$@" 2>&1
}
[ "$(new ./cancel)" = 2.41 ]
[ "$(new /bin/bash -c 'echo piped | cat')" = piped ]
[ "$(new /usr/bin/python3 threads.py)" = "done" ]
