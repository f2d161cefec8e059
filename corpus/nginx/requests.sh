#!/bin/sh
# Sends varied requests to the server of features.conf, and prints what must not depend on the build.
set -eu

url=http://127.0.0.1:$PORT
log=$SCRATCH/logs/error.log

# fetch STATUS CURL_ARGUMENT...
fetch() {
  expected=$1
  shift
  : >"$SCRATCH/body"
  reply=$(curl --disable --silent --show-error --noproxy '*' --max-time 20 --output "$SCRATCH/body" \
    --write-out '%{http_code} HTTP/%{http_version} %{content_type} %header{x-cache}' "$@")
  echo "$reply $(cksum <"$SCRATCH/body")"
  [ "${reply%% *}" = "$expected" ] || {
    echo "expected $expected for $*" >&2
    exit 1
  }
}

fetch_tls() {
  fetch 200 --insecure --unix-socket "$SCRATCH/tls.sock" "$@"
}

# The recipe's time limit ends a wait that would not end.
await_log() {
  until grep -q "$1" "$log"; do sleep 0.1; done
}

requests() {
  fetch 200 "$url/"
  fetch 200 --http1.0 "$url/changes.txt"
  fetch 200 --header 'Accept-Encoding: gzip' "$url/changes.txt"
  fetch 206 --range 1000-1999 "$url/changes.txt"
  fetch 404 "$url/missing"
  fetch 405 --request DELETE "$url/index.html"
  fetch 400 --path-as-is "$url/../nginx.conf"
  fetch 200 "$url/hello/w%6frld?mood=fine"
  fetch 200 "$url/old/friend"
  fetch 200 "$url/page.shtml"
  fetch 200 "$url/threads/changes.txt"
  fetch 200 "$url/edited/index.html"
  fetch 401 --user alice:wrong "$url/private/index.html"
  fetch 200 --user alice:secret "$url/private/index.html"
  fetch 200 "$url/proxy/changes.txt"
  fetch 200 --data-binary @CHANGES --header 'Transfer-Encoding: chunked' "$url/proxy/hello/upload"
  fetch 200 "$url/cached/index.html"
  if [ -n "$HAUBERK_SYSROOT" ]; then
    fetch 200 --http2-prior-knowledge --unix-socket "$SCRATCH/http2.sock" http://localhost/proxy/changes.txt
  else
    fetch_tls --http1.1 https://localhost/changes.txt
    fetch_tls --http2 https://localhost/proxy/changes.txt
  fi
}

requests
kill -HUP "$(cat "$SCRATCH/logs/nginx.pid")"
await_log 'worker process [0-9]* exited'
requests

# The master replaces a worker that crashes, so only the log would tell.
if grep -E 'exited on signal|hauberk:|\[(alert|emerg)\]' "$log" >&2; then
  exit 1
fi
