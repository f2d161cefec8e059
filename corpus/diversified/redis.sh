# shellcheck shell=bash
# shellcheck source=corpus/signed/common.sh
. "$RECIPE_DIR/signed/common.sh"
port=$(free_port)
ask() { redis-cli -h 127.0.0.1 -p "$port" "$@"; }

redis-server --bind 127.0.0.1 --port "$port" --logfile log --enable-debug-command local &
await ask ping 2>/dev/null
for n in {1..300}; do
  printf '%s\n' "zadd ranks $((n * 37 % 101)).5 name$n" "lpush list $n" "hset hash field$n $n" "pfadd count $n" \
    "xadd stream $n-0 key $n" "geoadd places $((n % 90)) $((n % 45)) place$n" "setbit bits $((n * 7)) 1"
done | ask | md5sum
ask eval 'return cjson.encode({pcall(error, "inner"), redis.call("zrange", "ranks", 0, 9)})' 0
ask sort list desc limit 0 5
ask geodist places place1 place2
ask bgsave
await grep -q 'Background saving terminated with success' log
ask debug reload
ask debug digest
ask shutdown nosave
wait $!
