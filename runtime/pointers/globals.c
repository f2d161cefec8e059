#include "pointers/globals.h"

#include "pointers/constructors.h"
#include "pointers/tags.h"

struct initial_word {
  uint32_t offset;
  uint32_t site_and_action; // 0 ends the list
};

// The linker joins these in the section hauberk_pointers.
union row {
  struct {
    uintptr_t address;
    uintptr_t definition; // ours, which another module's may replace
    const struct initial_word *words;
  } global;
  struct {
    uint64_t entry;
    uintptr_t label; // unlike a definition, at most LABEL_MASK
    const char *type;
  } target;
};

// So that each module has the section, and never takes a library's for its own.
__attribute__((section(POINTERS_SECTION), used,
               retain)) static union row empty_row;

extern const union row __start_hauberk_pointers[]
    __attribute__((visibility("hidden")));
extern const union row __stop_hauberk_pointers[]
    __attribute__((visibility("hidden")));

static bool is_target(const union row *row) {
  return row->target.label <= LABEL_MASK;
}

// A thread may load a writable global's first value while another replaces it.
static void sign_first_value(uint64_t value, uintptr_t slot, unsigned site) {
  if (site & SITE_SHARED && (value || has_tag_for_zero(site)))
    __hauberk_remember(value, binding(slot, site));
  __hauberk_write_tag(value, slot, site & LABEL_MASK);
}

static void sign_global(const union row *row) {
  for (const struct initial_word *word = row->global.words;
       word->site_and_action; ++word) {
    unsigned action = word->site_and_action >> INITIAL_ACTION_SHIFT;
    unsigned site = word->site_and_action % (1 << INITIAL_ACTION_SHIFT);
    uintptr_t slot = row->global.address + word->offset;
    uint64_t value = *(const any_word *)(row->global.definition + word->offset);
    if (action == INITIAL_LEND) {
      __hauberk_remember(value, fact(FACT_LENT, site & LABEL_MASK));
      continue;
    }
    // Another module's definition may be in use already.
    if (row->global.address == row->global.definition ||
        !__hauberk_find_label(*(const any_word *)slot, slot))
      sign_first_value(value, slot, site);
    if (LABEL_KIND(site) == POINTER_FUNCTION)
      __hauberk_remember(value, fact(FACT_TARGET, site & LABEL_MASK));
  }
}

void __hauberk_sign_globals(void) {
  for (const union row *row = __start_hauberk_pointers;
       row < __stop_hauberk_pointers; ++row) {
    if (!is_target(row))
      sign_global(row);
    else if (row->target.entry)
      __hauberk_remember(row->target.entry,
                         fact(LABEL_KIND(row->target.label) == POINTER_LOAN
                                  ? FACT_LENT
                                  : FACT_TARGET,
                              row->target.label));
  }
  __hauberk_sign_constructors();
}

const char *__hauberk_type_of_target(uint64_t value) {
  for (const union row *row = __start_hauberk_pointers;
       row < __stop_hauberk_pointers; ++row) {
    if (is_target(row) && row->target.entry == value && row->target.type)
      return row->target.type;
  }
  return NULL;
}
