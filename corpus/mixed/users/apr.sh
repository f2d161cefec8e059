#!/bin/sh
# Usage: apr.sh FOLDER
# Subversion keeps its callbacks in APR's pools, arrays and hash tables.
set -eu
svnadmin create repository
svn import --quiet --message first "$1" "file://$PWD/repository/trunk"
svn checkout --quiet "file://$PWD/repository" copy
svn copy --quiet copy/trunk copy/branch
svn commit --quiet --message branch copy
sed -i s/apr_/APR_/ copy/branch/*.h
svn commit --quiet --message change copy
svn update --quiet copy
svn merge --quiet ^/branch copy/trunk
svn diff copy/trunk | sort | cksum
svnadmin create second
svnadmin dump --quiet repository | svnadmin load --quiet second
svnadmin verify --quiet second
