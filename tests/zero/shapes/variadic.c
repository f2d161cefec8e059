// A padded struct is passed through `...`, in registers that held more.
// On arm64 the registers hold its image in memory, with the padding.
// REQUIRES: x86_64
// RUN: env LEVELS=-O2 %zero/shape %t %s

#include "shape.h"

#include <stdarg.h>

struct pair {
  char kind;
  long id;
};

APART static void send_first(size_t size, ...) {
  va_list rest;
  va_start(rest, size);
  struct pair p = va_arg(rest, struct pair);
  va_end(rest);
  SEND(&p, size);
}

APART static void pass(size_t size, long secret) {
  send_first(size, (struct pair){(char)secret, 2});
}

static void leaky(void) { pass(sizeof(struct pair), (long)pattern << 16 | 1); }

static void safe(void) { pass(1, five); }
