#!/bin/sh
# Runs the Redis in the current build tree on 127.0.0.1:$PORT, with a module and no persistence.
exec "$RECIPE_DIR/launch" src/redis-server --bind 127.0.0.1 --port "$PORT" --dir "$SCRATCH" --save '' \
  --loadmodule "$PWD/tests/modules/datatype.so"
