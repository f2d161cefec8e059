// Jump tables of bytes, halfwords and words are followed, to a way out that only their last case has.
//
// RUN: %fresh
// RUN: for flags in -O2 '-O2 -DSIZE=2' -O0; do \
// RUN:   hauberk-cc $flags -fPIC -S %s -o file.s && hauberk-cc -shared file.s && \
// RUN:   hauberk audit --require returns,canary a.out && \
// RUN:   sed -i 's|// here|ldp x29, x30, [sp]; ret|' file.s && hauberk-cc -shared file.s && \
// RUN:   hauberk audit --checks returns,canary a.out | grep -c 'choose.*: unchecked-exit' | grep -x 2 || exit; \
// RUN: done
//
// GCC's entries have a sign.
// RUN: for size in 1 2; do \
// RUN:   gcc -O2 -DSIZE=$size -fstack-protector-strong -fPIC -S %s -o file.s && gcc -shared file.s && \
// RUN:   hauberk audit --require canary a.out && \
// RUN:   sed -i 's|// here|ret|' file.s && gcc -shared file.s && \
// RUN:   hauberk audit --checks canary a.out | grep 'choose: unchecked-exit' || exit; \
// RUN: done

// Compilers choose the size of an entry by the number of instructions.
#define FOUR(text) text text text text
#define SIXTEEN(text) FOUR(FOUR(text))
#if SIZE == 2
#define GAP __asm__ volatile(SIXTEEN(FOUR("nop\n")));
#else
#define GAP
#endif

#define CASE(n)                                                                \
  case n:                                                                      \
    out[n] = out[(n) + 1] * (n);                                               \
    GAP break;
#define CASES(n) CASE(n) CASE((n) + 1) CASE((n) + 2) CASE((n) + 3)

int use(void *);

int choose(int *out, int choice) {
  char text[32];
  use(text);
  switch (choice) {
    CASES(0);
    CASES(4);
    CASES(8);
  case 13:
    __asm__ volatile("// here");
    break;
  default:
    break;
  }
  return use(text) + 1;
}
