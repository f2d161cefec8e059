#!/bin/sh
# nginx as a daemon: it serves, reloads, and upgrades itself by executing a new binary.
# shellcheck source=corpus/signed/common.sh
. ./common.sh
port=$(free_port)
get() { curl --disable --silent --noproxy '*' --max-time 20 "http://127.0.0.1:$port/$1"; }
says() { [ "$(get word)" = "$1" ]; }
trap 'cat error.log reports; cat nginx.pid* 2>/dev/null | xargs -r kill' EXIT

nginx-config . "$port" first
hauberk run -- "$PWD/nginx" -e stderr -p "$PWD" -c nginx.conf 2>reports
await says first
get index.html | cmp - html/index.html
get threads/index.html | cmp - html/index.html
old=$(cat nginx.pid)
is_filtered "$old"

nginx-config . "$port" second
kill -HUP "$old"
await says second

nginx-config . "$port" third
cp nginx new && mv new nginx
kill -USR2 "$old"
await test -s nginx.pid.oldbin -a -s nginx.pid
kill -QUIT "$old"
await has_ended "$old"
says third
new=$(cat nginx.pid)
is_filtered "$new"

kill -QUIT "$new"
await has_ended "$new"
# The master replaces a worker that is killed, so only the logs would tell.
! grep -E 'exited on signal|unsigned system call|\[(alert|emerg)\]' error.log reports
