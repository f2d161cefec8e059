#!/bin/sh
# Usage: lz4.sh FILE
# libarchive uses LZ4's blocks, and apt its frames.
set -eu
for options in lz4:compression-level=1 lz4:compression-level=9,lz4:block-dependence; do
  bsdtar --create --lz4 --options "$options" --file archive.tar.lz4 --directory "$(dirname "$1")" "$(basename "$1")"
  cksum archive.tar.lz4
  bsdtar --extract --to-stdout --file archive.tar.lz4 | cmp - "$1"
  /usr/lib/apt/apt-helper cat-file archive.tar.lz4 | tar --extract --to-stdout | cmp - "$1"
done
