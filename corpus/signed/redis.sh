#!/bin/sh
# Redis as a daemon: it saves in a child, and restarts by executing itself.
# shellcheck source=corpus/signed/common.sh
. ./common.sh
port=$(free_port)
ask() { redis-cli -h 127.0.0.1 -p "$port" "$@"; }
says() { ask "$1" "$2" | grep -q "$3"; }
trap 'cat log reports; [ ! -e pid ] || kill "$(cat pid)"' EXIT

ln -s redis-check-rdb redis-server
hauberk run -- ./redis-server --bind 127.0.0.1 --port "$port" --daemonize yes --pidfile "$PWD/pid" \
  --logfile "$PWD/log" --save '' --enable-debug-command local 2>reports
await says ping hello hello
is_filtered "$(cat pid)"
ask set kept value
ask bgsave
await grep -q 'Background saving terminated with success' log

ask set lost value
ask debug crash-and-recover || true
await says get kept value
says exists lost 0
server=$(cat pid)
is_filtered "$server"
ask shutdown nosave
await has_ended "$server"
! grep 'unsigned system call' log reports
