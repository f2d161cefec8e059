// Armv9.6 compares and branches in one instruction, and its `pac-ret` takes the address of the
// instruction that signs. In recover mode, a function may commit on its way to a cookie's report.
//
// RUN: hauberk-cc -O2 -march=armv9.6-a+pauth-lr -mbranch-protection=pac-ret+pc -fPIC -c %s -o %t.o
// RUN: llvm-objdump -d %t.o | grep cbne
// RUN: hauberk audit --require returns,canary,pac-ret %t.o
// RUN: hauberk-cc -O2 -fhauberk=max -fhauberk-recover -shared -fPIC %s -o %t
// RUN: hauberk audit --checks returns,cookies %t | not grep -e failed -e undecided

int use(void *);

int guarded(int count) {
  char text[32];
  for (int at = 0; at < count; at++)
    text[at] = (char)at;
  return count > 9 ? use(text) + 1 : text[count / 2];
}

int interprets(const unsigned char *code, int *out) {
  static const void *const labels[] = {&&call, &&add, &&end};
  goto *labels[*code++];
call:
  use(out);
  goto *labels[*code++];
add:
  ++*out;
  goto *labels[*code++];
end:
  return 0;
}
