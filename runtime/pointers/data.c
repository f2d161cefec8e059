// hauberk_sign and hauberk_check, for data of up to one word.

#include "pointers/tags.h"

static int plane_of(uintptr_t slot) {
  return FIRST_DATA_PLANE + (int)(slot % WORD);
}

void __hauberk_write_data_tag(uint64_t value, uintptr_t slot, unsigned label) {
  atomic_store_explicit(__hauberk_make_entry(plane_of(slot), slot),
                        make_entry(value, binding(slot, label), 1),
                        memory_order_release);
}

bool __hauberk_is_valid_data(uint64_t value, uintptr_t slot, unsigned label) {
  uint64_t entry = read_entry(plane_of(slot), slot);
  return entry && entry_fits(entry, value, binding(slot, label));
}
