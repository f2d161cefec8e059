// Carries tags along when memory is copied with no regard to its type. A word
// gets a tag at its new address only if it had a valid one at the old.

#include "pointers/tags.h"
#include "system.h"

#include <sys/mman.h>

typedef void *resizer(void *, long, long, long, long);
typedef int comparer(const void *, const void *, void *);
typedef void sorter(void *, size_t, size_t, comparer *, void *);

// The start of `struct obstack`, in glibc and in gnulib.
struct obstack {
  long chunk_size;
  void *chunk;
  char *object_base, *next_free;
};
typedef void grower(struct obstack *, long);

#pragma GCC visibility push(hidden)
// Runs before the bytes are copied.
void __hauberk_move_tags(size_t size, uintptr_t to, uintptr_t from);
// Calls realloc or its like, which gives `block` this new size.
void *__hauberk_resize(resizer *resize, size_t size, void *block, long a,
                       long b, long c, long d);
// Calls _obstack_newchunk.
void __hauberk_grow_obstack(grower *grow, struct obstack *pool, long length);
// Sorts with the given qsort_r, unless no element holds a valid pointer.
bool __hauberk_sort(sorter *sort, char *base, size_t count, size_t size,
                    comparer *compare, void *argument);
#pragma GCC visibility pop

enum { WORDS_ON_STACK = 128 };

static void move_one(uintptr_t slot, uint64_t entry, void *distance) {
  uint64_t value = *(const volatile any_word *)slot;
  unsigned label = __hauberk_label_in(entry, value, slot);
  if (label)
    __hauberk_write_tag(value, slot + (uintptr_t)distance, label);
}

void __hauberk_move_tags(size_t size, uintptr_t to, uintptr_t from) {
  if (to != from)
    __hauberk_each_entry(from, size, to > from, move_one, (void *)(to - from));
}

// Pairs of a slot and its entry.
struct stash {
  uint64_t *words;
  size_t used, room;
};

static void keep(uintptr_t slot, uint64_t entry, void *argument) {
  struct stash *stash = argument;
  if (stash->used < stash->room) {
    stash->words[stash->used] = slot;
    stash->words[stash->used + 1] = entry;
  }
  stash->used += 2;
}

static void release(void *memory, size_t words) {
  if (words > WORDS_ON_STACK)
    SYSCALL(SYS_munmap, memory, words * WORD);
}

// Once the old block is free, another thread may overwrite its entries, so they
// are kept first. Its size is not known; entries from beyond it fit no value.
void *__hauberk_resize(resizer *resize, size_t size, void *block, long a,
                       long b, long c, long d) {
  if (!block)
    return resize(block, a, b, c, d);
  uintptr_t from = (uintptr_t)block;
  uint64_t on_stack[WORDS_ON_STACK];
  struct stash stash = {on_stack, 0, WORDS_ON_STACK};
  __hauberk_each_entry(from, size, false, keep, &stash);
  if (stash.used > stash.room) {
    stash = (struct stash){__hauberk_map(stash.used * WORD), 0, stash.used};
    __hauberk_each_entry(from, size, false, keep, &stash);
  }

  void *result = resize(block, a, b, c, d);
  bool moved = result && result != MAP_FAILED && (uintptr_t)result != from;
  for (size_t i = 0; moved && i < stash.used && i < stash.room; i += 2) {
    uintptr_t old = stash.words[i], slot = old - from + (uintptr_t)result;
    uint64_t value = *(const volatile any_word *)slot;
    unsigned label = __hauberk_label_in(stash.words[i + 1], value, old);
    if (label)
      __hauberk_write_tag(value, slot, label);
  }
  release(stash.words, stash.room);
  return result;
}

static void *move_object(void *object, long grow, long pool, long length,
                         long unused) {
  (void)object, (void)unused;
  ((grower *)grow)((struct obstack *)pool, length);
  return ((struct obstack *)pool)->object_base;
}

void __hauberk_grow_obstack(grower *grow, struct obstack *pool, long length) {
  __hauberk_resize(move_object, pool->next_free - pool->object_base,
                   pool->object_base, (long)grow, (long)pool, length, 0);
}

static void note_valid(uintptr_t slot, uint64_t entry, void *any) {
  if (!*(bool *)any)
    *(bool *)any = __hauberk_label_in(entry, *(const any_word *)slot, slot);
}

struct comparison {
  comparer *compare;
  void *argument;
};

static int compare_indirectly(const void *a, const void *b, void *argument) {
  const struct comparison *real = argument;
  return real->compare(*(void *const *)a, *(void *const *)b, real->argument);
}

static void move_element(char *to, const char *from, size_t size) {
  __hauberk_move_tags(size, (uintptr_t)to, (uintptr_t)from);
  for (size_t i = 0; i < size; ++i)
    to[i] = from[i];
}

// A comparison may use an element's pointers, so the elements stay in place
// until their order is known.
bool __hauberk_sort(sorter *sort, char *base, size_t count, size_t size,
                    comparer *compare, void *argument) {
  bool any = false;
  __hauberk_each_entry((uintptr_t)base, count * size, false, note_valid, &any);
  if (!any || !base)
    return false;

  char *on_stack[WORDS_ON_STACK];
  size_t words = count + size / WORD + 1;
  char **order =
      words > WORDS_ON_STACK ? (char **)__hauberk_map(words * WORD) : on_stack;
  char *spare = (char *)&order[count];
  for (size_t i = 0; i < count; ++i)
    order[i] = base + i * size;
  sort((void *)order, count, sizeof *order, compare_indirectly,
       &(struct comparison){compare, argument});

  for (size_t start = 0; start < count; ++start) {
    char *first = base + start * size, *hole = first;
    if (order[start] == first)
      continue;
    move_element(spare, first, size);
    for (char *next = NULL; next != first; hole = next) {
      char **wanted = &order[(hole - base) / size];
      next = *wanted;
      *wanted = hole;
      move_element(hole, next == first ? spare : next, size);
    }
  }
  release((void *)order, words);
  return true;
}
