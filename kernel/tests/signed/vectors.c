// SPDX-License-Identifier: GPL-2.0
// Puts the known answers to the kernel's verifier, and then each of them with
// one thing changed. Prints how many vectors it tried.

#include "guest.h"
#include "prctl.h"
#include <errno.h>
#include <limits.h>
#include <string.h>

enum { ARGUMENTS = 6, LINE = 1024 };

// As in arch/x86/entry/syscall_sig/debugfs.c.
static struct {
  unsigned char key[KEY_SIZE];
  uint64_t signature, offset, registers[ARGUMENTS], number, plain[ARGUMENTS];
} vector;
static int verifier;

static int accepted(void) {
  if (write(verifier, &vector, sizeof vector) == sizeof vector)
    return 1;
  NEED(errno == EINVAL || errno == EKEYREJECTED || errno == EFAULT);
  return 0;
}

static void refused_with_any_bit_changed(void *field, size_t size) {
  unsigned char *bytes = field;
  for (size_t bit = 0; bit < size * CHAR_BIT; bit++) {
    bytes[bit / CHAR_BIT] ^= 1 << bit % CHAR_BIT;
    NEED(!accepted());
    bytes[bit / CHAR_BIT] ^= 1 << bit % CHAR_BIT;
  }
}

static void decode(const char *hex, unsigned char *bytes) {
  for (; *hex; hex += 2)
    *bytes++ = strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
}

static const char *word(void) {
  const char *next = strtok(NULL, " \n");
  NEED(next);
  return next;
}

static void try_valid(void) {
  unsigned char strings[ARGUMENTS][LINE] = {0};
  const char *given[ARGUMENTS];
  vector.number = strtoull(word(), NULL, 10);
  const char *order = word();
  vector.offset = strtoull(word(), NULL, 16);
  for (int n = 0; n < ARGUMENTS; n++) {
    given[n] = word();
    // A free argument has a value of its own, which shows a wrong order.
    vector.plain[n] = UINT32_MAX - n;
    if (*given[n] == 'v')
      vector.plain[n] = strtoull(given[n] + 1, NULL, 16);
    if (*given[n] == 's') {
      decode(given[n] + 1, strings[n]);
      vector.plain[n] = (uintptr_t)strings[n];
    }
    vector.registers[order[n] - '0'] = vector.plain[n];
  }
  word(); // The message.
  vector.signature = strtoull(word(), NULL, 16);
  NEED(accepted());

  refused_with_any_bit_changed(vector.key, sizeof vector.key);
  refused_with_any_bit_changed(&vector.signature, sizeof vector.signature);
  refused_with_any_bit_changed(&vector.offset, sizeof vector.offset);
  for (int n = 0; n < ARGUMENTS; n++) {
    if (*given[n] == 'v')
      refused_with_any_bit_changed(&vector.registers[order[n] - '0'],
                                   sizeof(uint64_t));
    if (*given[n] == 's')
      refused_with_any_bit_changed(strings[n], strlen((char *)strings[n]) + 1);
  }
}

static void try_refused(void) {
  vector.offset = strtoull(word(), NULL, 16);
  vector.signature = strtoull(word(), NULL, 16);
  NEED(!accepted() && errno == EINVAL);
}

static int try_each(const char *path, void (*try)(void)) {
  FILE *file = fopen(path, "r");
  NEED(file);
  int count = 0;
  for (char line[LINE]; fgets(line, sizeof line, file);) {
    if (*line == '#' || *line == '\n')
      continue;
    decode(strtok(line, " "), vector.key);
    try();
    count++;
  }
  NEED(!fclose(file));
  return count;
}

int main(void) {
  verifier = open_or_fail("/sys/kernel/debug/syscall_sig_vector", O_WRONLY);
  printf("valid %d\n", try_each("full-signature.txt", try_valid));
  printf("refused %d\n", try_each("full-signature-refused.txt", try_refused));
  return 0;
}
