#!/bin/sh
# The jq command gives its library callbacks for input and for debugging.
set -eu
seq 1000 | jq --null-input --compact-output '[inputs | {n: ., odd: (. % 2)}] | group_by(.odd) | map(length)'
echo '{"a": [1, "two"]}' | jq --stream --compact-output 'debug | tojson | gsub("(?<x>[a-z])"; .x + .x)' 2>&1
jq --null-input 'nothing(' 2>&1 || echo "jq: $?"
