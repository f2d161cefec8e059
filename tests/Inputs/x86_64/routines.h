// key_page.h for x86-64 (docs/formats.md).
#ifndef ROUTINES_H
#define ROUTINES_H

// Calls a routine of the window, and gives back the registers that it leaves.
// A frame pointer in `frame` selects the routine that covers it.
#define CALL_WITH_WINDOW(routine, window, slot, frame, kept, accepted)         \
  register uint64_t r11 __asm__("r11") = (uint64_t)(slot);                     \
  register uint64_t r10 __asm__("r10") = (uint64_t)(kept);                     \
  register uint64_t r14 __asm__("r14") = (window).older;                       \
  register uint64_t r15 __asm__("r15") = (window).newest;                      \
  __asm__ volatile(                                                            \
      "lea -128(%%rsp), %%rsp; test %%rax, %%rax; jnz 1f; call " routine ";"   \
      "jmp 2f; 1: xchg %%rax, %%rbp; call " routine "_frame;"                  \
      "xchg %%rax, %%rbp; 2: lea 128(%%rsp), %%rsp"                            \
      : "+r"(r11), "+r"(r10), "+r"(r14), "+r"(r15), "=@ccz"(accepted)          \
      : "a"(frame)                                                             \
      : "xmm15", "memory");                                                    \
  (window) = (struct area) { r11, r14, r15 }

static inline uint64_t tag_of_spill(const uint64_t *slot, const uint64_t *frame,
                                    struct area window) {
  struct area stored, expected = window;
  int unused;
  CALL_WITH_WINDOW("__hauberk_spill", window, slot, frame, &stored, unused);
  expected.tag = window.tag;
  return window.older || window.newest ||
                 __builtin_memcmp(&stored, &expected, sizeof stored) != 0
             ? 0
             : window.tag;
}

// Whether a fill accepts the area, and loads its window.
static inline int fills(const uint64_t *slot, const uint64_t *frame,
                        struct area *area, uint64_t newest) {
  struct area window = {0, 0, newest};
  int accepted;
  CALL_WITH_WINDOW("__hauberk_fill", window, slot, frame, area, accepted);
  return accepted && window.older == area->older &&
         window.newest == area->newest;
}

static inline uint64_t tag_of_frame(const uint64_t *slot,
                                    const uint64_t *frame) {
  return tag_of_spill(slot, frame, (struct area){0, 0, 0});
}

static inline uint64_t tag_of_return(const uint64_t *slot) {
  return tag_of_frame(slot, 0);
}

static inline uint64_t tag_of_pointer(uint64_t pointer, uint64_t bound) {
  register uint64_t value __asm__("r11") = bound;
  __asm__ volatile(
      "sub $128, %%rsp; call __hauberk_mac_pointer; add $128, %%rsp"
      : "+r"(value)
      : "a"(pointer)
      : "r10", "xmm15", "cc", "memory");
  return value;
}

static inline int fits_entry(uint64_t entry, uint64_t pointer, uint64_t bound) {
  register uint64_t value __asm__("r11") = bound;
  register uint64_t candidate __asm__("r9") = entry;
  int fits;
  __asm__ volatile(
      "lea -128(%%rsp), %%rsp; call __hauberk_mac_entry; lea 128(%%rsp), %%rsp"
      : "=@ccz"(fits), "+r"(value), "+r"(candidate)
      : "a"(pointer)
      : "r10", "xmm15", "memory");
  return fits;
}

static inline uint64_t tag_of_blocks(uint64_t word, const void *blocks,
                                     uint64_t size) {
  register uint64_t value __asm__("r11") = size;
  register const void *start __asm__("r9") = blocks;
  __asm__ volatile("sub $128, %%rsp; call __hauberk_mac_blocks; add $128, %%rsp"
                   : "+r"(value), "+a"(word)
                   : "r"(start)
                   : "rdx", "r10", "xmm15", "cc", "memory");
  return value;
}

enum { BATCH_ROOM = 96, BATCH_STEP = 4 };
struct batch {
  uint64_t values[BATCH_ROOM], slots[BATCH_ROOM], entries[BATCH_ROOM];
};

// Whether the runtime has found that the routine below works here.
static inline int has_batches(void) {
  extern const char __hauberk_state[] __attribute__((visibility("hidden")));
  enum { CAN_RETAG = 57 }; // see runtime/state.h
  return __hauberk_state[CAN_RETAG];
}

// It changes all vector registers, as a call may.
__attribute__((noinline, unused)) static int
retag(struct batch *batch, uint64_t count, uint64_t distance) {
  register uint64_t left __asm__("r11") = count;
  register struct batch *at __asm__("r9") = batch;
  __asm__ volatile("sub $128, %%rsp; call __hauberk_mac_batch; add $128, %%rsp"
                   : "+r"(left), "+r"(at)
                   : "a"(distance)
                   : "r10", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                     "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                     "xmm13", "xmm14", "xmm15", "cc", "memory");
  return left == 0;
}

// The mapping of the key that outlives all modules.
static inline const uint8_t *key_anchor(void) {
  register const uint8_t *value __asm__("r11");
  __asm__ volatile("sub $128, %%rsp; call __hauberk_key_anchor; add $128, %%rsp"
                   : "=r"(value)
                   :
                   : "cc", "memory");
  return value;
}

// Where the GS base points in the page of a hidden key.
enum { BASE_MARK = 0xad3 };

// Takes the processor's FSGSBASE.
static inline const uint8_t *hidden_page(void) {
  const uint8_t *base;
  __asm__ volatile("rdgsbase %0" : "=r"(base));
  return base - BASE_MARK;
}

// The key: the cipher's two words, and then the two with which a spill starts.
enum { KEY_WORDS = 4, AT_MAC_POINTER = 640, LARGEST_PAGE = 4096 };

static inline uint64_t place_in_hidden_page(int word) {
  return word < 2 ? 8 * word : 16 + 8 * word;
}

// Where the routines have that word, as the immediate of a movabs. `byte_at` reads
// their code, and gets none of the key.
static inline uint64_t place_in_code(int word, uint8_t (*byte_at)(uint64_t)) {
  uint64_t at = word < 2 ? AT_MAC_POINTER : 0;
  for (int left = word % 2;; at += 10) {
    while ((byte_at(at) & 0xfe) != 0x48 || (byte_at(at + 1) & 0xf8) != 0xb8)
      ++at;
    if (!left--)
      return at + 2;
  }
}

// Whether the routine for pointers, which starts with these bytes, loads a hidden key.
static inline int loads_hidden_key(const uint8_t *code) {
  static const uint8_t rdgsbase_r10[] = {0xf3, 0x49, 0x0f, 0xae, 0xca};
  return __builtin_memcmp(code, rdgsbase_r10, sizeof rdgsbase_r10) == 0;
}

#endif
