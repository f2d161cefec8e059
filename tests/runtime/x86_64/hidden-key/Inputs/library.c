// With -DUNHARDENED it needs no runtime.
#include "library.h"

#include "find_key.h"

#ifdef UNHARDENED
static uint64_t answer(size_t routine) { return routine; }
static int is_hidden(void) { return 0; }
#else
// With no frame to check, the routine that is asked for is the first to run.
__attribute__((no_stack_protector)) static uint64_t answer(size_t routine) {
  _Alignas(16) static const uint64_t words[] = {1, 2, 3, 4};
  static const uint64_t near[] = {1, (uint64_t)&near[1]};
  static uint64_t entry;
  return routine == 0   ? tag_of_return(words)
         : routine == 1 ? tag_of_frame(words, words + 1)
         : routine == 2 ? tag_of_frame(near, near + 1)
         : routine == 3 ? tag_of_blocks(1, words, sizeof words)
         : routine == 4
             ? (entry = tag_of_pointer(1, 2))
             : fits_entry(entry, 1, 2) + 2 * fits_entry(~entry, 1, 2);
}

static int is_hidden(void) {
  return loads_hidden_key(key_anchor() + AT_MAC_POINTER) &&
         !is_readable(key_anchor() - PAGE);
}
#endif

NOINLINE static int victim(void) {
  opaque_call();
  *return_slot() = (void *)marker;
  return OPAQUE(0);
}

const struct library library = {answer, is_hidden, victim};
