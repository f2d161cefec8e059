#!/bin/sh
# A static Go program, with no symbols and no unwind table.
[ "$(hauberk run -- ./workers 2>&1)" = "child: 8 replies" ]
