#!/bin/sh
# Usage: zlib.sh FOLDER
# git compresses, packs and checks a copy of a folder.
set -eu
git init --quiet --initial-branch=main
cp -R "$1" files
git add files
git -c user.name=corpus -c user.email=corpus@localhost commit --quiet --message=files
git gc --quiet --aggressive
git fsck --strict
git rev-parse 'HEAD^{tree}'
