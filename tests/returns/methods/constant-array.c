// A variable array that optimisation gives a fixed size leaves no load of rsp.
// RUN: clang -O2 -S %s -o - | grep 'movq.*, %%rsp'
// RUN: hauberk-cc -O2 -S %s -o - | not grep 'movq.*, %%rsp'
void use(char *);

int scoped(void) {
  int size = 64;
  for (int i = 0; i < 2; ++i) {
    char array[size];
    use(array);
    use(array);
  }
  use(0);
  return 1;
}
