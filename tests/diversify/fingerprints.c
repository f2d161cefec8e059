// One copy prints where a function is, and its first bytes. Another copy looks
// for its own function by each: the paper's known-address and scanning tests.
// RUN: for preset in none diversify; do for seed in 1 2; do \
// RUN:   hauberk-cc -O2 -fhauberk=$preset -fhauberk-seed=$seed -DHALF=0 %s %many -o %t.$preset$seed || exit; \
// RUN: done; done
// RUN: %t.none2 $(%t.none1) | grep -x 'by offset: found; by bytes: found'
// RUN: %t.diversify1 $(%t.diversify1) | grep -x 'by offset: found; by bytes: found'
// RUN: %t.diversify2 $(%t.diversify1) | grep -x 'by offset: missed; by bytes: missed'
//
// Few 32-byte sequences survive, though this program's 64 functions are nearly alike.
// RUN: for seed in 1 2; do %diversify -O2 -fhauberk-seed=$seed %many -o %t.$seed || exit; done
// RUN: %root/scripts/survival.py %t.1 %t.2 | grep '^32-byte.*: [0-2]\.'
// RUN: %root/scripts/survival.py %t.none1 %t.none2 | grep '^32-byte.*: 100'
#define _GNU_SOURCE 1
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 32 };

void target(volatile int *cells) {
  for (long i = 0; i < 8; i++)
    cells[3 * i] = cells[i + 1] ^ 77;
}

// `hauberk diversify` would leave in place a function that it sees being read.
static volatile unsigned long zero;
static const unsigned char *function;

static const char *in_hex(const unsigned char *code) {
  static char text[2 * LENGTH + 1];
  for (size_t i = 0; i < LENGTH; i++)
    snprintf(text + 2 * i, 3, "%02x", code[i]);
  return text;
}

static const char *pattern = "";
static long offset;
static int matches;

static int scan_program(struct dl_phdr_info *program, size_t size, void *data) {
  (void)size, (void)data;
  offset = (long)function - (long)program->dlpi_addr;
  for (const Elf64_Phdr *segment = program->dlpi_phdr;
       segment < program->dlpi_phdr + program->dlpi_phnum; segment++) {
    const unsigned char *code = function - offset + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
      for (size_t at = 0; at + LENGTH <= segment->p_filesz; at++)
        matches += strcmp(in_hex(code + at), pattern) == 0;
  }
  return 1;
}

int main(int count, char **words) {
  function = (const unsigned char *)((unsigned long)target ^ zero);
  if (count == 3)
    pattern = words[2];
  dl_iterate_phdr(scan_program, NULL);
  if (count < 3) {
    printf("%ld %s\n", offset, in_hex(function));
    return 0;
  }
  printf("by offset: %s; by bytes: %s\n",
         strtol(words[1], NULL, 10) == offset ? "found" : "missed",
         matches ? "found" : "missed");
}
