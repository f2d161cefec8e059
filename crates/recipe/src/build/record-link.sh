#!/bin/sh
# Usage: record-link COMPILER WORD...
# Runs a compiler. If that links, its folder and its command go to a file in $HAUBERK_LINKS, whose
# name is the digest of the output.
links=$HAUBERK_LINKS
unset HAUBERK_LINKS
output='' previous=''
for word; do
  case $previous/$word in
  -Xlinker/*) ;;
  -o/*) output=$word ;;
  *)
    case $word in
    -c | -S | -E) exec "$@" ;;
    -o?*) output=${word#-o} ;;
    esac
    ;;
  esac
  previous=$word
done
"$@" || exit
[ -f "$output" ] || exit 0
digest=$(sha256sum <"$output")
printf '%s\0' "$PWD" "$@" >"$links/${digest%% *}"
