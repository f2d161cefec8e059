#include "pointers/foreign.h"

#include "maps.h"
#include "pointers/module.h"
#include "pointers/tags.h"
#include "system.h"

#include <errno.h>
#include <unistd.h>

enum { LOWEST_MAPPING = 4096, DATA_CACHE_SIZE = 256 };

// Programs do keep data in function pointers, and asking the kernel is slow.
// There may be any number of such values, so they do not go into the set.
static entry known_data[DATA_CACHE_SIZE];

static entry *cache_line(uint64_t value) {
  return &known_data[value / WORD % DATA_CACHE_SIZE];
}

static bool is_known_data(uint64_t value) {
  return value < LOWEST_MAPPING || value >> ADDRESS_BITS ||
         entry_fits(*cache_line(value), value, fact(FACT_NOT_CODE, 0));
}

static bool ends_above(const struct mapping *mapping, uintptr_t address) {
  return address < mapping->end;
}

enum place { NOT_CODE, FILE_CODE, GENERATED_CODE, NO_PROC, UNKNOWN };

static enum place place_of(uint64_t value) {
  struct mapping mapping;
  mapping.end = 1; // stays if the list cannot be read
  if (!__hauberk_find_mapping(ends_above, value, &mapping)) {
    if (mapping.end == 0)
      return NOT_CODE;
    return SYSCALL(SYS_access, "/proc/self/maps", F_OK) == -ENOENT ? NO_PROC
                                                                   : UNKNOWN;
  }
  if (value < mapping.start)
    return NOT_CODE;
  if (mapping.permissions[2] != 'x') {
    // Code generators write first, and make it executable later. They do not
    // use the heap or the stack for that.
    if (same_text(mapping.path, "[heap]") ||
        same_text(mapping.path, "[stack]") ||
        (mapping.path[0] == '/' && mapping.permissions[3] == 'p'))
      *cache_line(value) = make_entry(value, fact(FACT_NOT_CODE, 0), 0);
    return NOT_CODE;
  }
  bool is_shared = mapping.permissions[3] == 's';
  return mapping.path[0] != '/' || (is_shared && mapping.permissions[0] == 'r')
             ? GENERATED_CODE
             : FILE_CODE;
}

static bool is_in_code(const struct module *module, uintptr_t address) {
  return __hauberk_segment_of(module, PT_LOAD, address, 1)->p_flags & PF_X;
}

static bool examine(uintptr_t value) {
  enum place place = place_of(value);
  struct module module;
  if (place == NOT_CODE)
    return false;
  if (__hauberk_find_module(value, &module))
    return is_in_code(&module, value) &&
           __hauberk_is_open_entry(&module, value);
  return place == GENERATED_CODE || place == NO_PROC;
}

bool __hauberk_is_foreign_code(uint64_t value) {
  if (__hauberk_recall(value, fact(FACT_FOREIGN_CODE, 0)))
    return true;
  if (is_known_data(value) || !__hauberk_cpu_with_vectors(examine, value))
    return false;
  __hauberk_remember(value, fact(FACT_FOREIGN_CODE, 0));
  return true;
}

static bool is_in_any_code(uintptr_t value) {
  struct module module;
  return __hauberk_find_module(value, &module) && is_in_code(&module, value);
}

bool __hauberk_points_to_code(uint64_t value) {
  if (is_known_data(value))
    return false;
  enum place place = place_of(value);
  return place == NO_PROC ? __hauberk_cpu_with_vectors(is_in_any_code, value)
                          : place != NOT_CODE;
}
