#!/bin/sh
# Usage: suite.sh TEST...
# Runs tests of the Perl suite against the Apache in the current build tree, with all its modules,
# then shows the alarms and crashes in its log.
set -eu

installed=$PWD/installed
for module in "$installed"/modules/mod_*.so; do
  name=${module##*/mod_}
  echo "LoadModule ${name%.so}_module $module"
done >"$SCRATCH/modules.conf"
cat >>"$SCRATCH/modules.conf" <<END
ServerRoot $installed
TypesConfig $PWD/apache2/docs/conf/mime.types
END
cp -R apache2/debian/perl-framework "$SCRATCH/suite"
cd "$SCRATCH/suite"
# It is for the tests of mod_proxy, which is not built.
rm t/conf/proxy.conf.in

# Apache does not serve as root. In a user namespace it has another name, and the same files.
as_nobody() {
  unshare --map-user=nobody --map-group=nogroup env HOME="$SCRATCH" "$@"
}

status=0
as_nobody perl Makefile.PL -httpd "$installed/bin/httpd" -httpd_conf "$SCRATCH/modules.conf" >&2
as_nobody perl t/TEST -servername localhost "$@" || status=$?
if grep -E 'hauberk: |exit signal' t/logs/error_log >&2; then
  exit 1
fi
exit "$status"
