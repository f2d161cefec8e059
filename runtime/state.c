#include "state.h"

#include "abi/pointers.h"
#include "pointers/store_layout.h"
#include "system.h"

_Static_assert(offsetof(struct short_cuts, buckets) == STATE_BUCKETS &&
                   offsetof(struct short_cuts, bucket_mask) ==
                       STATE_BUCKET_MASK &&
                   offsetof(struct state, own_code) == STATE_OWN_CODE &&
                   offsetof(struct state, program_code) == STATE_PROGRAM_CODE &&
                   offsetof(struct state, abilities.wide_vectors) ==
                       STATE_WIDE_VECTORS &&
                   offsetof(struct state, started) == STATE_STARTED &&
                   offsetof(struct state, store) == STATE_STORE &&
                   offsetof(struct state, lent_sites) == STATE_LENT_SITES,
               "the assembly must find the fields");

#define TEXT(value) #value
#define PART_OF_STATE(name, offset)                                            \
  __asm__(".globl " #name "; .hidden " #name "; .set " #name                   \
          ", __hauberk_state + " TEXT(offset))
PART_OF_STATE(__hauberk_lent_sites, STATE_LENT_SITES);

#if KEY_PAGE_SIZE == SMALLEST_PAGE_SIZE
RARELY_TOUCHED static _Alignas(void *) char nothing[HINTS_SIZE];
struct state __hauberk_state = {
    .room_for_short_cuts = {.hints = nothing, .buckets = nothing}};
PART_OF_STATE(__hauberk_short_cuts, 0);
#else
// A large page takes no room in the file as long as it starts out blank. So the
// short cuts lie apart, and stay writable, like all that they lead to. The
// assembly then needs no mask.
RARELY_TOUCHED static void *nothing[BUCKETS];
struct state __hauberk_state;
struct short_cuts __hauberk_short_cuts = {.hints = (void *)nothing,
                                          .buckets = (void *)nothing};
#endif

const struct destination *__hauberk_destination(void) {
  return &__hauberk_state.destination;
}
