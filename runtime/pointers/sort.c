// Sorts an array whose elements hold code pointers, and keeps their tags.

#include "pointers/moves.h"
#include "pointers/tags.h"
#include "pointers/walk.h"

typedef int comparer(const void *, const void *, void *);
typedef void sorter(void *, size_t, size_t, comparer *, void *);

enum { WORDS_ON_STACK = 128 };

INLINED void note_valid(uintptr_t slot, struct leaf *leaf, size_t index,
                        void *any) {
  if (!*(bool *)any)
    *(bool *)any =
        label_in(*entry_at(leaf, index), *(const any_word *)slot, slot);
}

struct comparison {
  comparer *compare;
  void *argument;
};

// Equal elements keep their order, as some of the sorts that we replace
// promise.
static int compare_indirectly(const void *a, const void *b, void *argument) {
  const struct comparison *real = argument;
  const char *first = *(char *const *)a, *second = *(char *const *)b;
  int order = real->compare(first, second, real->argument);
  return order ? order : (first > second) - (first < second);
}

static void move_element(char *to, const char *from, size_t size) {
  __hauberk_move_tags(size, (uintptr_t)to, (uintptr_t)from);
  for (size_t i = 0; i < size; ++i)
    to[i] = from[i];
}

// Sorts with the given qsort_r, unless no element holds a valid pointer.
// A comparison may use an element's pointers, so the elements stay in place
// until their order is known.
bool __hauberk_sort(sorter *sort, char *base, size_t count, size_t size,
                    comparer *compare, void *argument) {
  bool any = false;
  walk_up((uintptr_t)base, count * size, note_valid, &any);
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
  if (order != on_stack)
    __hauberk_unmap((void *)order, words * WORD);
  return true;
}
