// A pointer is to the object on some paths only.
// RUN: %zero/shape %t %s

#include "shape.h"

static const char fixed[32] = "fixed";

APART static void fill(char *text) { memset(text, five, sizeof fixed); }

static void leaky(void) {
  char wrong_path[sizeof fixed]; // zeroed
  const char *text = wrong_path;
  if (no) {
    fill(wrong_path);
    text = fixed;
  }
  SEND(text, sizeof fixed);

  char by_name[sizeof fixed]; // zeroed
  text = fixed;
  if (no) {
    fill(by_name);
    text = by_name;
  }
  SEND(text, sizeof fixed);
  SEND(by_name, sizeof fixed);

  char next_round[sizeof fixed]; // zeroed
  text = fixed;
  for (int round = 0; round < five; round++) {
    SEND(text, sizeof fixed);
    text = next_round;
  }
}

static void safe(void) {
  char own[sizeof fixed];
  const char *text = fixed;
  if (yes) {
    fill(own);
    text = own;
  }
  SEND(text, sizeof fixed);
}
