#!/bin/sh
# Usage: pcre2.sh FOLDER
# grep and git give PCRE2 their own allocators. GLib's test covers most of its interface.
set -eu
cp "$1"/*.c .
for pattern in '\b(\w+) = \1\b' '(?i)^#\s*define\s+\K\w+' '\((?:[^()]++|(?R))*\);$' '(*NO_JIT)\p{Lu}{12,}'; do
  grep --perl-regexp --only-matching "$pattern" ./*.c >found
  git grep --no-index --threads=2 --perl-regexp "$pattern" >>found
  cksum found
done
/usr/libexec/installed-tests/glib/regex >&2
