#!/bin/sh
# Usage: libevent.sh MEMCACHED
# memcached keeps libevent's events inside its own records, on several threads. tmux uses its
# buffered streams, timers and signals.
set -eu
"$1" --listen 127.0.0.1 --user "$(id -un)" &
server=$!
until memcping --servers 127.0.0.1 2>/dev/null; do
  kill -0 $server
  sleep 0.1
done
memccapable -h 127.0.0.1 -b
kill $server
wait $server

tmux -S socket -f /dev/null -D &
server=$!
until [ -S socket ]; do
  kill -0 $server
  sleep 0.1
done
tmux -S socket new-session -d 'seq 5000; tmux -S socket wait-for -S printed; cat'
tmux -S socket wait-for printed
tmux -S socket run-shell true \; split-window cat \; list-panes -F '#{pane_index}' \; kill-server
wait $server
