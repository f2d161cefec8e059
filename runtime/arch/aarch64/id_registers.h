// What the processor can do. Linux answers a read of these registers with what
// it has enabled on all processors, so this needs neither libc nor /proc. Each
// read is a trap.
#ifndef HAUBERK_ID_REGISTERS_H
#define HAUBERK_ID_REGISTERS_H

#include "system.h"

#define READ_ID(name)                                                          \
  ({                                                                           \
    uint64_t fields;                                                           \
    __asm__ volatile("mrs %0, " name : "=r"(fields));                          \
    fields;                                                                    \
  })

static inline bool has_feature(uint64_t fields, int lowest_bit) {
  enum { FIELD_MASK = 15 };
  return fields >> lowest_bit & FIELD_MASK;
}

static inline bool has_aes(void) {
  enum { AES = 4 };
  return has_feature(READ_ID("id_aa64isar0_el1"), AES);
}

// There are three algorithms. Valgrind has none, and lacks the second register.
static inline bool has_pacga(void) {
  enum { GPA = 24, GPI = 28, GPA3 = 8 };
  if (is_valgrind())
    return false;
  uint64_t fields = READ_ID("id_aa64isar1_el1");
  return has_feature(fields, GPA) || has_feature(fields, GPI) ||
         has_feature(READ_ID("id_aa64isar2_el1"), GPA3);
}

static inline bool has_sve(void) {
  enum { SVE = 32 };
  return has_feature(READ_ID("id_aa64pfr0_el1"), SVE);
}

static inline bool has_sme(void) {
  enum { SME = 24 };
  return !is_valgrind() && has_feature(READ_ID("id_aa64pfr1_el1"), SME);
}

#endif
