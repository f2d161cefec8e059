# shellcheck shell=bash
seq 20000 | shuf --random-source=/usr/bin/perl >numbers
for order in -n -r -g -V -h -u; do sort "$order" numbers | sha256sum; done
for tool in b2sum cksum md5sum sha1sum sha512sum sum base32 base64 tac nl fmt fold expand wc factor 'od -tfD' \
  'uniq -c' 'cut -c2-4' 'paste -sd,' 'tr 0-4 a-e' 'numfmt --to=iec' 'pr -3 -D x' ptx 'tail -n 77' tsort; do
  $tool <numbers | md5sum
done
mkdir -p tree/a/b
split -l 999 numbers tree/a/b/part
cp -a tree copy && mv copy/a copy/c && ln -s c copy/link && chmod -R g+w copy
ls -R --sort=version copy
du --inodes -s copy
stat -c '%A %s %N' copy/link
dd if=numbers bs=511 skip=3 conv=swab status=none | md5sum
date -u -d '2001-02-03 04:05 + 3 weeks' '+%c %j %V'
env printf '%a %10.3e %q\n' 1.5 12345.678 'a b'
rm -r copy
for program in "$LD_LIBRARY_PATH"/*; do "$program" --help 2>&1 | md5sum || true; done
