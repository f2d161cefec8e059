// Which addresses of a module's code a foreign site may call.
//
// Only the module's tables are read: the index of its unwind entries, its
// function records, and its dynamic symbols.

#include "pointers/foreign.h"

#include "libc_facts.h"
#include "notes.h"
#include "pointers/tags.h"

// The one form of .eh_frame_hdr that linkers write.
struct frame_index {
  uint8_t version, frames_encoding, count_encoding, table_encoding;
  int32_t frames;
  uint32_t count;
  struct {
    int32_t entry, frame;
  } table[];
};
enum { ENCODING_UDATA4 = 0x03, ENCODING_DATAREL_SDATA4 = 0x3b };

static bool starts_frame(const struct module *module, uintptr_t address) {
  const struct frame_index *index =
      __hauberk_segment_start(module, PT_GNU_EH_FRAME);
  if (!index || index->count_encoding != ENCODING_UDATA4 ||
      index->table_encoding != ENCODING_DATAREL_SDATA4)
    return false;
  for (size_t low = 0, high = index->count; low < high;) {
    size_t middle = (low + high) / 2;
    uintptr_t entry = (uintptr_t)index + index->table[middle].entry;
    if (entry == address)
      return true;
    if (entry < address)
      low = middle + 1;
    else
      high = middle;
  }
  return false;
}

static bool is_function(const Elf64_Sym *symbol) {
  return symbol->st_value &&
         (symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) ||
          symbol->st_info == ELF64_ST_INFO(STB_WEAK, STT_FUNC));
}

// Symbols cannot be looked up by address. So the first search of a module notes
// all that it exports. Only the table itself can say no.
static bool is_exported(const struct module *module, uintptr_t address) {
  uint64_t exported = fact(FACT_EXPORTED, __hauberk_fingerprint(module));
  uint64_t listed = fact(FACT_LISTED, __hauberk_fingerprint(module));
  if (__hauberk_recall(address, exported))
    return true;
  bool is_listed = __hauberk_recall(module->base, listed), found = false;
  const Elf64_Sym *symbols = __hauberk_dynamic_table(module, DT_SYMTAB);
  for (size_t i = symbols ? __hauberk_symbol_count(module) : 0; i--;) {
    uintptr_t entry = module->base + symbols[i].st_value;
    found |= entry == address && is_function(&symbols[i]);
    if (!is_listed && is_function(&symbols[i]))
      __hauberk_remember(entry, exported);
  }
  __hauberk_remember(module->base, listed);
  return found;
}

// Only the unwind tables take the address of a personality routine. So in a
// static program too, those of the C++ library and the builtins count as
// exported.
extern void __gxx_personality_v0(void) __attribute__((weak));
extern void __gcc_personality_v0(void) __attribute__((weak));

static bool is_personality(uintptr_t address) {
  return LIBC_MAY_BE_HARDENED && (address == (uintptr_t)__gxx_personality_v0 ||
                                  address == (uintptr_t)__gcc_personality_v0);
}

// The quickest questions come first.
bool __hauberk_is_open_entry(const struct module *module, uintptr_t address) {
  bool is_entry = starts_frame(module, address);
  return (is_entry && !__hauberk_find_note(module, NOTE_TYPE_RUNTIME)) ||
         is_personality(address) || is_exported(module, address) ||
         (is_entry && !__hauberk_is_hardened_entry(module, address));
}
