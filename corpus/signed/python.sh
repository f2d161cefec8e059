#!/bin/sh
[ "$(hauberk run -- python3 threads.py 2>&1)" = "done" ]
