// The tags are those of docs/formats.md, computed with OpenSSL's AES, in both
// encodings of the routines. OpenSSL is first held to a published answer.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 %s -lcrypto -o %t
// RUN: %t && %if vaes %{ %t batches %} %else %{ true %}
// RUN: for also in -UAND_BASE -DAND_BASE; do \
// RUN:   clang -shared -Wl,-z,initfirst $also %inputs/take-keys.c -o %t.so && \
// RUN:   LD_PRELOAD=%t.so %t %if vaes %{ batches %} || exit; done
// RUN: qemu-x86_64 -cpu Westmere %t
// RUN: qemu-x86_64 -cpu max %t
#include "key_page.h"
#include "testing.h"

#include <immintrin.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

typedef struct {
  uint64_t low, high;
} block;

static block key, spill_key;

static block aes_with_zero_key(block input) {
  static const unsigned char zero[16];
  block output;
  int length = 0;
  EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
  EXPECT(EVP_EncryptInit(cipher, EVP_aes_128_ecb(), zero, NULL));
  EXPECT(EVP_EncryptUpdate(cipher, (unsigned char *)&output, &length,
                           (unsigned char *)&input, sizeof input));
  EXPECT(length == sizeof output);
  EVP_CIPHER_CTX_free(cipher);
  return output;
}

static block mix(block a, block b) {
  return (block){a.low ^ b.low, a.high ^ b.high};
}

static block even_mansour(block input) {
  return mix(aes_with_zero_key(mix(input, key)), key);
}

static uint8_t code_byte(uint64_t at) { return key_anchor()[at]; }

static void read_key(void) {
  EXPECT(mprotect((void *)key_anchor(), 4096, PROT_READ | PROT_EXEC) == 0);
  int is_hidden = loads_hidden_key(key_anchor() + AT_MAC_POINTER);
  uint64_t words[KEY_WORDS];
  for (int i = 0; i < KEY_WORDS; ++i)
    memcpy(&words[i],
           is_hidden ? hidden_page() + place_in_hidden_page(i)
                     : key_anchor() + place_in_code(i, code_byte),
           sizeof *words);
  key = (block){words[0], words[1] ^ (is_hidden ? 3UL : 0x80UL) << 56};
  spill_key = (block){words[2], words[3] ^ 1UL << 56};
}

__attribute__((target("aes"))) static block four_rounds(block input) {
  __m128i state, round_key;
  memcpy(&state, &input, sizeof state);
  for (size_t round = 0; round < 4; ++round) {
    memcpy(&round_key, key_anchor() + 4096 + round * sizeof(block),
           sizeof(block));
    state = _mm_aesenc_si128(state, round_key);
  }
  memcpy(&input, &state, sizeof state);
  return input;
}

static uint64_t spill_tag(const uint64_t *slot, const uint64_t *frame,
                          struct area window) {
  uint64_t kind = frame ? 2 : 1;
  block state = four_rounds(
      mix(spill_key, (block){*slot, (uint64_t)slot + (kind << 56)}));
  if (frame)
    state = four_rounds(mix(state, (block){*frame, 0}));
  state = mix(state, (block){window.older, window.newest});
  return (aes_with_zero_key(state).low ^ key.low) | UINT64_C(1) << 63;
}

static void check_window(const uint64_t *slot, const uint64_t *frame) {
  struct area area = {0, slot[2], slot[3]};
  uint64_t tag = spill_tag(slot, frame, area);
  EXPECT(tag_of_spill(slot, frame, area) == tag);
  // A chained tag counts, and the area's only where there is none.
  EXPECT(!fills(slot, frame, &area, 0) && fills(slot, frame, &area, tag));
  EXPECT(!fills(slot, frame, &area, tag ^ 1));
  area.tag = tag;
  EXPECT(fills(slot, frame, &area, 0));
  EXPECT(!fills(slot + 1, frame, &area, 0));
  EXPECT(!fills(slot, frame ? NULL : slot, &area, 0));
  area.older ^= 1;
  EXPECT(!fills(slot, frame, &area, 0));
  area.older ^= 1;
  area.newest ^= 1;
  EXPECT(!fills(slot, frame, &area, 0));
}

// Of four pointers that move by an odd distance, the third has a wrong entry.
static void check_batch(const uint64_t *words) {
  enum { DISTANCE = -4093, LABEL = 0x2345, MAC_SHIFT = 19 };
  struct batch batch;
  uint64_t expected[BATCH_STEP];
  for (int i = 0; i < BATCH_STEP; ++i) {
    uint64_t entries[2], slot = words[BATCH_STEP + i] >> 18 | 4096;
    for (int moved = 0; moved < 2; ++moved) {
      uint64_t at = moved ? slot + DISTANCE : slot;
      block input = {words[i], at | (uint64_t)LABEL << 47 | UINT64_C(1) << 63};
      entries[moved] = even_mansour(input).low >> MAC_SHIFT << MAC_SHIFT |
                       LABEL << 3 | at % 8;
    }
    batch.values[i] = words[i];
    batch.slots[i] = slot;
    batch.entries[i] = entries[0] ^ (i == 2) << MAC_SHIFT;
    expected[i] = i == 2 ? 0 : entries[1];
  }
  EXPECT(retag(&batch, BATCH_STEP, DISTANCE));
  EXPECT(memcmp(batch.values, expected, sizeof expected) == 0);
}

int main(int argc, char **argv) {
  EXPECT(has_batches() || strcmp(argv[argc - 1], "batches") != 0);
  // AES-128 of the zero block under the zero key: H in the GCM specification's first test case.
  block published = aes_with_zero_key((block){0, 0});
  EXPECT(
      memcmp(&published,
             "\x66\xe9\x4b\xd4\xef\x8a\x2c\x3b\x88\x4c\xfa\x59\xca\x34\x2b\x2e",
             16) == 0);

  read_key();
  EXPECT(key.low != 0 && key.high != 0 && key.low != key.high);
  enum { WORDS = 512 };
  _Alignas(block) static uint64_t words[WORDS] = {0, UINT64_MAX};
  for (int i = 2; i < WORDS; ++i)
    EXPECT(getrandom(&words[i], sizeof words[i], 0) == sizeof words[i]);
  for (const uint64_t *slot = words; slot + 3 < words + WORDS; ++slot) {
    check_window(slot, NULL);
    check_window(slot, slot + 1);

    uint64_t bound = slot[1] >> 1;
    uint64_t tag = even_mansour((block){*slot, bound | UINT64_C(1) << 63}).low;
    EXPECT(tag_of_pointer(*slot, bound) == tag);
    EXPECT(fits_entry(tag ^ 1 << 18, *slot, bound));
    EXPECT(!fits_entry(tag ^ 1 << 19, *slot, bound));
  }
  for (int i = 0; has_batches() && i + 2 * BATCH_STEP <= WORDS; ++i)
    check_batch(&words[i]);
  block sum = {words[2], UINT64_C(1) << 63};
  for (uint64_t count = 1; count <= WORDS; ++count) {
    uint64_t size = count * sizeof *words;
    block input = {words[count - 1], size + (UINT64_C(3) << 56)};
    sum = mix(sum, aes_with_zero_key(mix(input, key)));
    EXPECT(tag_of_blocks(words[2], words, size) == even_mansour(sum).low);
  }
  return 0;
}
