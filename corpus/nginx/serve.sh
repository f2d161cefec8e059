#!/bin/sh
# Runs the nginx in the current build tree on 127.0.0.1:$PORT, with the configuration $1.conf.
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
if [ "$1" != static ]; then
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
    -keyout "$SCRATCH/key.pem" -out "$SCRATCH/certificate.pem"
fi

sed -e "s|@PORT@|$PORT|" -e "s|@SCRATCH@|$SCRATCH|" "$(dirname "$0")/$1.conf" >"$SCRATCH/nginx.conf"
exec "$RECIPE_DIR/launch" objs/nginx -p "$SCRATCH" -c nginx.conf -g "daemon off; $user"
