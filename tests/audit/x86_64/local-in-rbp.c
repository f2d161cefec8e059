// Without a frame pointer, a comparison of rbp with a stack address is no check.
// RUN: hauberk-cc -O2 -shared -fPIC %s -o %t && hauberk audit --require returns %t
void use(char *);

void compares(void) {
  char local[8];
  __asm__ volatile(
      "lea %0, %%rbp; lea %0, %%r11; cmp %%r11, %%rbp; jne 1f; nop; 1:"
      :
      : "m"(local)
      : "rbp", "r11", "cc");
  use(local);
}
