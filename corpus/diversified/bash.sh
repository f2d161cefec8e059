# shellcheck shell=bash
declare -A seen
fibonacci() { if (($1 < 2)); then result=$((result + $1)); else fibonacci $(($1 - 1)) && fibonacci $(($1 - 2)); fi; }
result=0
fibonacci 16
echo "$result"
for word in {a..f}{1..200}; do
  [[ $word =~ ^([a-f])([0-9]+)$ ]]
  seen[${BASH_REMATCH[1]}]+=${word^^}
done
for key in {a..f}; do printf '%s %5d %q\n' "$key" "${#seen[$key]}" "${seen[$key]//[0-8]/ }"; done
trap 'echo caught' USR1
kill -USR1 $$
mapfile -t lines < <(declare -f fibonacci)
printf '%s\n' "${lines[@]}"
(eval 'echo $((1 / 0))') 2>&1 || echo refused
coproc { read -r line && echo "$line back" && read -r; }
echo there >&"${COPROC[1]}"
read -r answer <&"${COPROC[0]}"
echo "$answer"
help | md5sum
