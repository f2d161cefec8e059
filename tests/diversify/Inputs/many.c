// 64 functions, `step_00` to `step_77`, with loops, branches, carries and jump
// tables. -DHALF=0 and -DHALF=1 part them into two files.
#include <stdio.h>

typedef unsigned long word;

#define STEP(n)                                                                \
  __attribute__((noinline)) word step_##n(word value, word *table) {           \
    unsigned __int128 sum = value;                                             \
    for (word i = 0; i < value % 5 + 3; i++) {                                 \
      sum += (unsigned __int128)table[(i + 0##n) % 16] * value;                \
      switch ((value >> i) % 6) {                                              \
      case 0:                                                                  \
        table[i] ^= value + 0##n;                                              \
        break;                                                                 \
      case 1:                                                                  \
        value = value * 31 + (unsigned char)table[3];                          \
        break;                                                                 \
      case 2:                                                                  \
        value += table[5] < value ? table[i] : table[7] >> 3;                  \
        break;                                                                 \
      case 3:                                                                  \
        printf("%lx\n", value);                                                \
        break;                                                                 \
      default:                                                                 \
        table[9] += value / (i + 1);                                           \
      }                                                                        \
    }                                                                          \
    if (__builtin_expect(value % 11 == 0, 0))                                  \
      printf("%lx in %d\n", table[value % 16], 0##n);                          \
    return value ^ (word)(sum >> 64) ^ (word)sum;                              \
  }

#define EIGHT(f, n)                                                            \
  f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define LOW(f) EIGHT(f, 0) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3)
#define HIGH(f) EIGHT(f, 4) EIGHT(f, 5) EIGHT(f, 6) EIGHT(f, 7)
#define DECLARE(n) word step_##n(word, word *);
#define CALL(n) value = step_##n(value + round, table);

#if !defined(HALF) || HALF == 0
LOW(STEP)
#endif

#if !defined(HALF) || HALF == 1
LOW(DECLARE)
HIGH(STEP)

int main(void) {
  word value = 1, table[16] = {2, 3, 5, 7, 11, 13, 17, 19};
  for (word round = 0; round < 20; round++) {
    LOW(CALL)
    HIGH(CALL)
  }
  printf("%lx\n", value);
}
#endif
