#!/bin/sh
# MKVToolNix hands {fmt} its own buffers and formatters.
set -eu
printf '1\n00:00:01,000 --> 00:00:02,500\nFirst\n\n2\n00:01:03,000 --> 00:01:04,000\nSecond\n' >in.srt
mkvmerge --quiet --deterministic 1 --output out.mkv in.srt
mkvinfo --all out.mkv
mkvextract --quiet out.mkv tracks 0:out.srt
cat out.srt
