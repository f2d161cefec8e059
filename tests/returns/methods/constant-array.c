// A variable array that optimisation gives a fixed size leaves no load of the stack pointer.
// DEFINE: %{load} = grep -E 'movq.*, %%rsp|mov\ssp, x(1[0-9]|2[0-8])'
// RUN: clang -O2 -S %s -o - | %{load}
// RUN: hauberk-cc -O2 -S %s -o - | not %{load}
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
