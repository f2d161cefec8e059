// A hot function uses a few bytes of a 2 KB buffer.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  char room[2048]; // zeroed
  int count = five;
  for (int i = 0; i < count; i++)
    room[i] = (char)i;
  SEND(room, count + 1);
}

static void safe(void) {
  char room[2048], line[2048], copy[2048];
  int count = five;
  for (int i = 0; i < count; i++)
    room[i] = (char)i;
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += room[i];
  int length = snprintf(line, sizeof line, "%d", sum);
  SEND(line, length);
  char *next = copy;
  for (int i = 0; i < length; i++)
    *next++ = line[i];
  *next = 0;
  printf("%s\n", copy);
}
