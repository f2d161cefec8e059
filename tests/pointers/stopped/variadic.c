// A pointer in a record that is passed through `...` is overwritten before
// va_arg reads it.
// RUN: CASES='small big many' each-level stops %t %s
#include "handlers.h"
#include "intruder.h"

#include <stdarg.h>

struct many {
  handler run[9];
};

handler slot = one;

NOINLINE static void replace_in(const uintptr_t *words, int count) {
  for (int word = 0; word < count; ++word)
    if (peek(&words[word]) == ADDRESS_OF(one))
      poke(&words[word], ADDRESS_OF(evil));
}

// In both places where the arguments wait.
NOINLINE static void disturb(va_list rest, int which) {
#ifdef __x86_64__
  (void)which;
  replace_in(rest->reg_save_area, 6);
  replace_in(rest->overflow_arg_area, 6);
#else
  // A large record stays with the caller, which passes its address.
  uintptr_t *next = (uintptr_t *)((char *)rest.__gr_top + rest.__gr_offs);
  replace_in(which == 's' ? next : (uintptr_t *)*next, which == 's' ? 2 : 6);
#endif
}

NOINLINE int victim(int which, ...) {
  va_list rest;
  va_start(rest, which);
  disturb(rest, which);
  int result = which == 's'   ? va_arg(rest, struct small).run(0)
               : which == 'b' ? va_arg(rest, struct big).run(0)
                              : va_arg(rest, struct many).run[0](0);
  va_end(rest);
  return result;
}

int main(int count, char **words) {
  char which = *words[count - 1];
  return which == 's'   ? victim(which, (struct small){0, slot})
         : which == 'b' ? victim(which, (struct big){.run = slot})
                        : victim(which, (struct many){{slot}});
}
