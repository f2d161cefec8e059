// The kernel's signal frame, and what the guard keeps beside it.
#ifndef HAUBERK_GUARDS_FRAMES_H
#define HAUBERK_GUARDS_FRAMES_H

#include "guards/signals.h"

// Offsets in a `struct frame`.
#define FRAME_CONTEXT 128
#define FRAME_REGISTER(number) (312 + 8 * (number))
#define FRAME_SP FRAME_REGISTER(31)
#define FRAME_PC FRAME_REGISTER(32)
#define FRAME_STATE FRAME_REGISTER(33)
// The first record is always that of the vector registers.
#define FRAME_RECORDS 592
#define FRAME_VECTOR(number) (FRAME_RECORDS + 16 + 16 * (number))
#define FRAME_SIZE 4688
#define VECTORS_MAGIC 0x46508001
// The kernel makes none so large, even with all further records.
#define LARGEST_FRAME 0x40000

#define ARRIVAL_SEAL 0
#define ARRIVAL_HANDLER 8
#define ARRIVAL_FRAME 16
#define ARRIVAL_SIZE 32

// The size of a `struct snapshot`, which lies just below the handler's frame.
#define SNAPSHOT_SIZE 816

#ifndef __ASSEMBLER__

#include <asm/sigcontext.h>
#include <ucontext.h>

// Its context ends with a chain of records, which may go on after the frame.
struct frame {
  siginfo_t info;
  ucontext_t context;
};

// A frame that is ready for its handler.
struct __attribute__((aligned(16))) arrival {
  uint64_t seal;
  handler_word handler;
  // The one that the handler gets.
  struct frame *frame;
};

typedef struct _aarch64_ctx record;

// Looks in one part of a chain. The magic number 0 finds its end.
static inline record *record_among(void *start, size_t size, uint32_t magic) {
  for (size_t at = 0; at + sizeof(record) <= size;) {
    record *head = (record *)((char *)start + at);
    if (head->magic == magic)
      return head;
    if (!head->magic || head->size < sizeof(record))
      break;
    at += head->size;
  }
  return NULL;
}

static inline record *inner_record(struct frame *frame, uint32_t magic) {
  mcontext_t *machine = &frame->context.uc_mcontext;
  return record_among(machine->__reserved, sizeof machine->__reserved, magic);
}

// Null if the frame has none of that kind.
static inline void *record_of(struct frame *frame, uint32_t magic) {
  record *found = inner_record(frame, magic);
  const struct extra_context *extra =
      found ? NULL : (void *)inner_record(frame, EXTRA_MAGIC);
  return extra ? record_among((void *)extra->datap, extra->size, magic) : found;
}

// Where a frame has the SVE registers, each of which starts with a copy of the
// vector register of its number. `start` is null if it does not have them.
struct scalable {
  char *start;
  size_t size_of_each;
};

static inline struct scalable scalable_in(struct frame *frame) {
  struct sve_context *saved = record_of(frame, SVE_MAGIC);
  if (!saved ||
      saved->head.size < SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl(saved->vl)))
    return (struct scalable){0};
  return (struct scalable){(char *)saved + SVE_SIG_REGS_OFFSET, saved->vl};
}

// Chooses the arrival's frame, and makes its seal. `frame` is the kernel's.
__attribute__((visibility("hidden"))) void
__hauberk_seal_frame(struct frame *frame, unsigned route,
                     struct arrival *arrival);

#endif
#endif
