#!/bin/sh
# Stands in for lld, and links once for each line of $HAUBERK_ORDERS, which holds a number and then
# flags. So a command that also compiles does that only once.
set -efu
[ "$1" != --version ] || exec ld.lld-22 --version
echo "$HAUBERK_ORDERS" | while read -r order flags; do
  # shellcheck disable=SC2086 # The flags are words.
  ld.lld-22 "$@" $flags -o "${0%/*}/$order.new"
  mv "${0%/*}/$order.new" "${0%/*}/$order"
done
