// A test of fread's count tells what was written, and a stored zero does not undo a string.
// RUN: %zero/shape %t %s

#include "shape.h"

static FILE *input(void) {
  return fmemopen("0123456789abcdef\nline\n", 22, "r");
}

static void leaky(void) {
  char records[64]; // zeroed
  if (fread(records, 16, 4, input()) >= 1)
    SEND(records, 32);
}

static void safe(void) {
  char records[64], line[64];
  if (fread(records, 16, 4, input()) >= 1)
    SEND(records, 16);
  if (!fgets(line, sizeof line, input()))
    return;
  line[strcspn(line, "\n")] = 0;
  puts(line);
}
