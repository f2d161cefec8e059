#!/bin/sh
# Stands in for $HAUBERK_LLD, and links once for each line of $HAUBERK_ORDERS, which holds a number and then
# flags. So a command that also compiles does that only once.
set -efu
[ "$1" != --version ] || exec "$HAUBERK_LLD" --version
echo "$HAUBERK_ORDERS" | while read -r order flags; do
  # shellcheck disable=SC2086 # The flags are words.
  "$HAUBERK_LLD" "$@" $flags -o "${0%/*}/$order.new"
  mv "${0%/*}/$order.new" "${0%/*}/$order"
done
