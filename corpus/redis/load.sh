#!/bin/sh
# Usage: load.sh REQUESTS DEPTH
# Sends that many SET and as many GET requests, in pipelines of that depth, and prints how many the
# server counted.
set -eu

src/redis-benchmark -h 127.0.0.1 -p "$PORT" -q -c 32 -r 10000 -t set,get -n "$1" -P "$2"
src/redis-cli -h 127.0.0.1 -p "$PORT" info stats |
  sed -n 's/^total_commands_processed:\([0-9]*\).*/\n\1 requests in all/p'
