#!/bin/sh
# A static program that executes itself.
script='./busybox seq 1000 | ./busybox gzip | ./busybox zcat | ./busybox sort -r | ./busybox md5sum'
[ "$(hauberk run -- ./busybox sh -c "$script" 2>&1)" = "$(./busybox sh -c "$script")" ]
