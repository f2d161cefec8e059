// The few instructions that the runtime reads or amends.
#ifndef HAUBERK_INSTRUCTIONS_H
#define HAUBERK_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define INSTRUCTION_SIZE 4
#define BTI_C 0xd503245f
// movn xzr, #0
#define NOTE_UNCHECKED 0x9280001f

static inline uint64_t field_of(uint32_t instruction, int lowest, int count) {
  return instruction >> lowest & ((1U << count) - 1);
}

static inline int64_t signed_field_of(uint32_t instruction, int lowest,
                                      int count) {
  return (int32_t)(instruction << (32 - lowest - count)) >> (32 - count);
}

// The numbers of two registers.
static inline unsigned result_of(uint32_t instruction) {
  return field_of(instruction, 0, 5);
}

static inline unsigned base_of(uint32_t instruction) {
  return field_of(instruction, 5, 5);
}

static inline bool is_bl(uint32_t instruction) {
  return (instruction & 0xfc000000) == 0x94000000;
}

static inline uintptr_t target_of_bl(uint32_t instruction, uintptr_t place) {
  return place + signed_field_of(instruction, 0, 26) * INSTRUCTION_SIZE;
}

static inline bool is_blr(uint32_t instruction) {
  return (instruction & 0xfffffc1f) == 0xd63f0000;
}

// blraa and its kin.
static inline bool is_authenticating_blr(uint32_t instruction) {
  return (instruction & 0xfefff800) == 0xd63f0800;
}

static inline bool is_adrp(uint32_t instruction) {
  return (instruction & 0x9f000000) == 0x90000000;
}

static inline uintptr_t page_of_adrp(uint32_t instruction, uintptr_t place) {
  enum { PAGE_BITS = 12 };
  uint64_t pages =
      signed_field_of(instruction, 5, 19) * 4 + field_of(instruction, 29, 2);
  return ((place >> PAGE_BITS) + pages) << PAGE_BITS;
}

// ldr Xt, [Xn, #offset]
static inline bool is_load_of_word(uint32_t instruction) {
  return (instruction & 0xffc00000) == 0xf9400000;
}

static inline uint64_t offset_of_load(uint32_t instruction) {
  return field_of(instruction, 10, 12) * sizeof(uint64_t);
}

// movz and movk set a quarter of a register, which they hold in these bits.
enum { QUARTER_AT = 5, QUARTER_BITS = 16, QUARTERS = 4 };

static inline bool is_movz(uint32_t instruction) {
  return (instruction & 0xff800000) == 0xd2800000;
}

#endif
