// A table of distances between labels ends where other data begins, though the
// numbers there would lead past the check.
// RUN: for next in $(seq 12); do \
// RUN:   hauberk-cc -O2 -DNEXT=$next %s -o %t && hauberk audit --require returns %t || exit; \
// RUN: done

#ifndef NEXT
#define NEXT 1
#endif

int count;

__attribute__((noinline)) void skip(int which) {
  static const int distances[] = {(int)(&&two - &&none), (int)(&&one - &&none)};
  goto *(&&none + distances[which]);
two:
  count += 2;
one:
  count++;
none:;
}

int main(int which, char **words) {
  static const int other[] = {NEXT, 1000, 2000};
  skip(words[1] != 0);
  return other[which];
}
