// The tags are those of docs/arm64-formats.md, in the form that the processor calls for. The AES
// that computes them here is first held to a published answer.
// RUN: hauberk-cc -O2 -march=armv8-a+aes %s -o %t && %t
// RUN: %if qemu-user %{ QEMU_CPU=cortex-a53 %t && QEMU_CPU=max,sve=off %t %}
#include "key_page.h"
#include "testing.h"

#include <arm_neon.h>
#include <sys/mman.h>
#include <sys/random.h>

typedef uint64x2_t block;

static block pointer_key, spill_key, seal_key;

static block round_key(size_t round) {
  return vld1q_u64((const uint64_t *)(key_anchor() + LARGEST_PAGE) + 2 * round);
}

static block one_round(block state, int mixes) {
  uint8x16_t shifted = vaeseq_u8((uint8x16_t)state, vdupq_n_u8(0));
  return (block)(mixes ? vaesmcq_u8(shifted) : shifted);
}

static block aes_with_zero_key(block state) {
  for (size_t round = 0; round < 10; ++round)
    state = one_round(state, round < 9) ^ round_key(round);
  return state;
}

static block four_rounds(block state) {
  for (int round = 0; round < 4; ++round)
    state = one_round(state, 1);
  return state;
}

static uint64_t finish(block state) {
  return (aes_with_zero_key(state) ^ pointer_key)[0];
}

static uint8_t code_byte(uint64_t at) { return key_anchor()[at]; }

static void read_key(void) {
  EXPECT(mprotect((void *)key_anchor(), 1, PROT_READ | PROT_EXEC) == 0);
  uint64_t words[KEY_WORDS] = {0};
  for (int word = 0; word < KEY_WORDS; ++word) {
    for (int i = 0; i < 8; ++i)
      words[word] |= (uint64_t)key_byte(word, i, code_byte) << 8 * i;
    for (int other = 0; other < word; ++other)
      EXPECT(words[other] != words[word]);
  }
  pointer_key = vld1q_u64(words);
  spill_key = vld1q_u64(words + 2);
  seal_key = vld1q_u64(words + 4);
}

// In the top half.
__attribute__((target("pauth"))) static uint64_t pacga(uint64_t a, uint64_t b) {
  __asm__ volatile("pacga %0, %0, %1" : "+r"(a) : "r"(b));
  return a;
}

static uint64_t chain(uint64_t label, uint64_t first, const uint64_t *words,
                      uint64_t count) {
  uint64_t link = pacga(first, 8 * count + (label << 48));
  while (count--)
    link = pacga(words[count], link);
  return link;
}

static uint64_t spill_tag(uint64_t address, const struct area *area) {
  if (uses_pacga()) {
    uint64_t place = (uint64_t)area | UINT64_C(0xff80) << 48;
    uint64_t link = pacga(area->older, pacga(address, place));
    return place ^ pacga(area->newest, link ^ place) >> 32;
  }
  block state = four_rounds(spill_key ^ (block){address, (uint64_t)area});
  state ^= (block){area->older, area->newest};
  return finish(state) | UINT64_C(1) << 55;
}

static void check_window(const uint64_t *words) {
  uint64_t address = words[0];
  struct area area = {0, words[1], words[2]};
  uint64_t tag = spill_tag(address, &area);
  EXPECT(tag_of_spill(address, &area) == tag && tag >> 55 & 1);
  EXPECT(fills(address, &area, 0) && !fills(address ^ 4, &area, 0));
  struct area elsewhere = area;
  EXPECT(!fills(address, &elsewhere, 0));
  // A chained tag counts, and the area's only where there is none.
  EXPECT(!fills(address, &area, tag ^ 1));
  area.tag = 0;
  EXPECT(!fills(address, &area, 0) && fills(address, &area, tag));
  area.older ^= 1;
  EXPECT(!fills(address, &area, tag));
  area.older ^= 1;
  area.newest ^= 1;
  EXPECT(!fills(address, &area, tag));
}

static void check_pointer(uint64_t value, uint64_t bound) {
  uint64_t tag = uses_pacga() ? pacga(value, bound)
                              : finish(pointer_key ^ (block){value, bound});
  EXPECT(tag_of_pointer(value, bound) == tag);
  EXPECT(fits_entry(tag ^ 1 << 18, value, bound));
  EXPECT(!fits_entry(tag ^ 1 << 19, value, bound));
  EXPECT(!fits_entry(tag ^ UINT64_C(1) << 63, value, bound));
}

static uint64_t seal(uint64_t first, const uint64_t *words, uint64_t count) {
  if (uses_pacga()) {
    uint64_t both = chain(0xc004, first, words, count) |
                    chain(0xc005, first, words, count) >> 32;
    return chain(0xc006, both, NULL, 0) | chain(0xc007, both, NULL, 0) >> 32;
  }
  block state = four_rounds(seal_key ^ (block){first, 8 * count});
  if (count % 2)
    state = four_rounds(state ^ (block){words[--count], 0});
  for (; count; count -= 2)
    state = four_rounds(state ^ vld1q_u64(&words[count - 2]));
  return finish(state);
}

int main(void) {
  // AES-128 of the zero block under the zero key: H in the GCM specification's first test case.
  block published = aes_with_zero_key((block){0, 0});
  EXPECT(__builtin_bswap64(published[0]) == 0x66e94bd4ef8a2c3b &&
         __builtin_bswap64(published[1]) == 0x884cfa59ca342b2e);
  if (!uses_pacga())
    read_key();

  enum { WORDS = 64 };
  static uint64_t words[WORDS] = {0, UINT64_MAX};
  for (int i = 2; i < WORDS; ++i)
    EXPECT(getrandom(&words[i], sizeof words[i], 0) == sizeof words[i]);
  for (uint64_t i = 0; i + 3 <= WORDS; ++i) {
    check_window(&words[i]);
    check_pointer(words[i], words[i + 1]);
    EXPECT(tag_of_blocks(words[i], words, 8 * (i + 1)) ==
           seal(words[i], words, i + 1));
  }
  return 0;
}
