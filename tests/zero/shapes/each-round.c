// A variable in a loop starts afresh in each round, at -O0 too.
// RUN: %zero/shape %t %s

#include "shape.h"

static void leaky(void) {
  for (int round = 0; round < five; round++) {
    char data[32]; // zeroed
    SEND(data + 8, 8);
    data[0] = (char)round;
    SEND(data, 2);
    data[1] = 0;
    data[8] = 7;
    __asm__ volatile("" : : "r"(data) : "memory");
  }
}

static void safe(void) {
  for (int round = 0; round < five; round++) {
    char data[32];
    memset(data, round, sizeof data);
    SEND(data, sizeof data);
    __asm__ volatile("" : : "r"(data) : "memory");
  }
}
