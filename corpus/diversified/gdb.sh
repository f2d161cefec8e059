# shellcheck shell=bash
gdb -nx -batch -ex 'print missing' -ex 'print 1/0' -ex 'python print(2 ** 70)' -ex 'catch throw' -ex run \
  -ex 'frame function descend' -ex 'print depth' -ex 'ptype Walker' -ex 'print *(int *)0' -ex continue \
  "$HERE/subject" 2>&1 | sed -E '/Catchpoint/d; s/0x[0-9a-f]+|process [0-9]+//g' | tee output
grep -q 'Division by zero' output
grep -q 'caught at the bottom' output
