# shellcheck shell=bash
# shellcheck source=corpus/signed/common.sh
. "$RECIPE_DIR/signed/common.sh"
port=$(free_port)
get() { curl --disable --silent --noproxy '*' --max-time 20 "http://127.0.0.1:$port/$1" "${@:2}"; }
says() { [ "$(get word)" = "$1" ]; }

"$RECIPE_DIR/signed/nginx-config" . "$port" first
nginx -e stderr -p "$PWD" -c nginx.conf -g "daemon off; user $(id -un) $(id -gn);" 2>errors &
trap 'kill $!' EXIT
await says first
get index.html
get threads/index.html --range 10-99
get missing
"$RECIPE_DIR/signed/nginx-config" . "$port" second
kill -HUP $!
await says second
# The master replaces a worker that crashes, so only the log would tell.
grep -c 'exited on signal' error.log || true
