// Code that keeps its shape still changes its encodings, unless it may be read.
// RUN: %fresh && clang -O2 %s %S/../Inputs/in-place.S -o program
// RUN: acts-alike ./program
// RUN: ./program show | grep -x 'left: same; whole: same; read: same'
// RUN: ./copy show | grep -x 'left: other; whole: other; read: same'
//
// A reference that only the middle of an instruction spells pins nothing.
// RUN: nm program > before && nm copy > after && grep -Fxf before after > stayed
// RUN: for name in left is_read lookalike; do grep -w $name stayed || exit; done
// RUN: not grep -w -e whole -e bystander stayed
#include "testing.h"

int left(int), whole(int), is_read(int), bystander(int), reader(void);

enum { SUMS = 64, ADD = 0x01, EDI_TO_EAX = 0xf8 };

static const char *encodings(int (*function)(int)) {
  // The address is disguised, or this function's reading would keep the bytes.
  const unsigned char *code =
      (const unsigned char *)((unsigned long)function ^ OPAQUE(0UL));
  for (int at = 2; at < 2 + (2 * SUMS); at += 2)
    if (code[at] != ADD)
      return "other";
  return "same";
}

int main(int argc, char **argv) {
  (void)argv;
  EXPECT(left(1) == SUMS && whole(2) == 2 * SUMS);
  EXPECT(is_read(3) == 3 * SUMS && bystander(4) == 4 * SUMS);
  EXPECT(reader() == EDI_TO_EAX);
  if (argc > 1)
    printf("left: %s; whole: %s; read: %s\n", encodings(left), encodings(whole),
           encodings(is_read));
}
