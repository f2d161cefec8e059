# shellcheck shell=bash
export HOME=$PWD GIT_CONFIG_NOSYSTEM=1 GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org,DATE='2001-02-03T04:05:06Z'}
git init -q -b main repository
cd repository || exit
for step in {1..20}; do
  seq "$step" 500 >"file$((step % 4))"
  git add . && git commit -qm "Step $step"
done
git checkout -qb side HEAD~5
sed -i 's/400/four hundred/' file1
git commit -qam Side
git rebase -q main
git checkout -q main
git merge -q --no-ff -m Merge side
git gc -q --aggressive
git fsck --strict
git log --graph --stat --patch --word-diff
git blame file1
git grep -nE 'f[a-z]+ h'
git archive HEAD | md5sum
