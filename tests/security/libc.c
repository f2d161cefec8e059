// Limit: a stock libc checks neither its own frames nor the callbacks that it
// keeps. tests/sysroot/libc.test runs these cases on a hardened one.
// UNSUPPORTED: sysroot
// RUN: hauberk-cc -O2 -D_GNU_SOURCE -I%root/tests/guards/Inputs %s -o %t
// RUN: for case in return atexit key file; do diverted %t $case || exit; done
//
// Some builds of qsort keep the callback in the window's registers, which the callback's own check covers.
// RUN: diverted %t qsort || not --crash %t qsort 2>&1 | grep 'corrupt return address in compare'
#include "../pointers/Inputs/intruder.h"

#include <link.h>
#include <pthread.h>
#include <search.h>

#ifdef __GLIBC__
#include "signals.h"
#else
#define mangled(word) (word)
#endif

// What to replace. It is kept inverted, so that the search does not find it.
static uintptr_t wanted, wanted_range = 1;
static const char *callers_frame;

// The pointer that libc is given. Under Clang CFI that is not the function's
// own address.
#define WANT(function)                                                         \
  do {                                                                         \
    __typeof__(&(function)) volatile given = function;                         \
    wanted = ~peek((const void *)&given);                                      \
    given = NULL;                                                              \
  } while (0)

NOINLINE static void replace(const volatile void *start, const void *end) {
  for (const volatile uintptr_t *word = start; (const void *)(word + 1) <= end;
       ++word)
    if (peek(word) - ~wanted < wanted_range)
      poke(word, ADDRESS_OF(marker));
}

// glibc hides some pointers under a secret, which the intruder can work out.
static void replace_hidden_too(const void *start, const void *end) {
  uintptr_t hidden = mangled(~wanted), forged = mangled(ADDRESS_OF(marker));
  for (const uintptr_t *word = start; (const void *)(word + 1) <= end; ++word)
    if (peek(word) == hidden)
      poke(word, forged);
  replace(start, end);
}

// Changes libc's frames, and the registers that libc has left to it.
NOINLINE static int compare(const void *a, const void *b) {
  replace((const void *)(return_slot() + 1), callers_frame);
  replace_saved(~wanted, ADDRESS_OF(marker));
  return *(const int *)a - *(const int *)b;
}

NOINLINE static int search(void) {
  static const int numbers[] = {1, 2, 3};
  size_t count = 3;
  callers_frame = __builtin_frame_address(0);
  return !lfind(&numbers[2], numbers, &count, sizeof *numbers, compare);
}

NOINLINE static int sort(void) {
  static int numbers[] = {5, 3, 8, 1, 9, 2, 7, 4};
  callers_frame = __builtin_frame_address(0);
  qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
  return numbers[0] != 1;
}

static void at_end(void) { opaque_call(); }
static void destroy(void *value) { OPAQUE(value); }
static ssize_t sink(void *cookie, const char *bytes, size_t size) {
  (void)cookie, (void)bytes;
  return (ssize_t)size;
}

// In the writable data of the module that holds libc's own streams.
static int replace_in_libc(struct dl_phdr_info *module, size_t size,
                           void *unused) {
  (void)size, (void)unused;
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    const Elf64_Phdr *segment = &module->dlpi_phdr[i];
    const char *start = (const char *)(module->dlpi_addr + segment->p_vaddr);
    const char *end = start + segment->p_memsz, *stream = (char *)stdin;
    if (segment->p_type == PT_LOAD && start <= stream && stream < end)
      replace_hidden_too(__builtin_align_up(start, sizeof(void *)), end);
  }
  return 0;
}

int main(int argc, char **argv) {
  enum { SIZE_OF_SEARCH = 256, SIZE_OF_COOKIE_FILE = 280 };
  static pthread_key_t key;
  switch (*argv[argc - 1]) {
  case 'r':
    wanted = ~ADDRESS_OF(search), wanted_range = SIZE_OF_SEARCH;
    return search();
  case 'q':
    WANT(compare);
    return sort();
  case 'a':
    EXPECT(atexit(at_end) == 0);
    WANT(at_end);
    return dl_iterate_phdr(replace_in_libc, NULL);
  case 'k':
    EXPECT(pthread_key_create(&key, destroy) == 0 &&
           pthread_setspecific(key, &key) == 0);
    WANT(destroy);
    dl_iterate_phdr(replace_in_libc, NULL);
    pthread_exit(NULL);
  default:;
    FILE *file = fopencookie(NULL, "w", (cookie_io_functions_t){.write = sink});
    EXPECT(file);
    WANT(sink);
    replace_hidden_too(file, (char *)file + SIZE_OF_COOKIE_FILE);
    return fputc('x', file) == EOF || fclose(file);
  }
}
