#!/bin/sh
# Runs the nginx in the current build tree on 127.0.0.1:$PORT, with the configuration $1.conf.
# If $2 is signed-root, $SCRATCH is its root.
set -eu

mkdir "$SCRATCH/logs"
cp -R html "$SCRATCH"
# Started by root, nginx would give its worker to a user who may not enter $SCRATCH.
user=
[ "$(id -u)" != 0 ] || user='user root;'

if [ "$1" = features ]; then
  cp CHANGES "$SCRATCH/html/changes.txt"
  echo 'before <!--# include virtual="/hello/ssi" --> after' >"$SCRATCH/html/page.shtml"
  echo 'alice:{PLAIN}secret' >"$SCRATCH/users"
fi
left_out="with TLS"
if [ "$1" != static ] && [ -z "$HAUBERK_SYSROOT" ]; then
  left_out="without TLS"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
    -keyout "$SCRATCH/key.pem" -out "$SCRATCH/certificate.pem"
fi

configure() {
  sed -e "/# $left_out\$/d" -e "s|@PORT@|$PORT|" -e "s|@SCRATCH@|$2|" "$(dirname "$0")/$1.conf" >"$SCRATCH/nginx.conf"
}

if [ "${2-}" = signed-root ]; then
  configure "$1" ''
  sh "$(dirname "$0")/sign-root.sh" "$SCRATCH/key"
  exec 3<"$SCRATCH/key"
  rm "$SCRATCH/key"
  exec hauberk run --key /dev/fd/3 --root "$SCRATCH" -- /nginx -p / -c nginx.conf -g "daemon off; $user"
fi
configure "$1" "$SCRATCH"
exec "$RECIPE_DIR/launch" objs/nginx -p "$SCRATCH" -c nginx.conf -g "daemon off; $user"
