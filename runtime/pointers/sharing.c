// Which symbols hardened modules share with unhardened ones.
//
// docs/formats.md has the rules, under "The type graph".

#include "pointers/graph.h"

#include "abi/type_graph.h"
#include "libc_facts.h"
#include "notes.h"
#include "system.h"

struct symbols {
  const Elf64_Sym *table;
  const char *names;
  size_t left;
  // The current one.
  const char *name;
  bool is_defined;
};

static struct symbols symbols_of(const struct member *member) {
  const struct module *module = &member->module;
  struct symbols symbols = {.table = __hauberk_dynamic_table(module, DT_SYMTAB),
                            .names =
                                __hauberk_dynamic_table(module, DT_STRTAB)};
  if (symbols.table && symbols.names)
    symbols.left = __hauberk_symbol_count(module);
  return symbols;
}

static bool advance(struct symbols *symbols) {
  if (symbols->left <= 1) // the first is no symbol
    return false;
  const Elf64_Sym *symbol = &symbols->table[--symbols->left];
  symbols->name = symbols->names + symbol->st_name;
  symbols->is_defined = symbol->st_shndx != SHN_UNDEF;
  return true;
}

// The node with this name, if it has one of these states.
static struct node *named(const struct graph *graph, struct name_hash hash,
                          unsigned states) {
  struct node *node = __hauberk_find_node(graph, hash.number);
  return node && node->state & states &&
                 (node->print == hash.print || node->state & WATCHED)
             ? node
             : NULL;
}

static bool has_symbol(const struct member *member, const char *name,
                       bool is_defined) {
  for (struct symbols each = symbols_of(member); advance(&each);)
    if (each.is_defined == is_defined && same_text(each.name, name))
      return true;
  return false;
}

bool __hauberk_any_symbol(const struct module *module,
                          bool (*fits)(const char *, uint32_t),
                          uint32_t argument) {
  for (struct symbols each = symbols_of(&(struct member){.module = *module});
       advance(&each);)
    if (fits(each.name, argument))
      return true;
  return false;
}

static bool looks_up_names(const struct member *member) {
  return !member->words && (has_symbol(member, "dlsym", false) ||
                            has_symbol(member, "dlvsym", false));
}

static void note_hardened(const struct graph *graph,
                          const struct member *member) {
  for (struct symbols each = symbols_of(member); advance(&each);) {
    struct name_hash hash = hash_of(each.name);
    struct node *node = __hauberk_find_node(graph, hash.number);
    if (!node)
      continue;
    // Where two names have one number, either will do.
    if (node->state & (IMPORTED | EXPORTED) && node->print != hash.print)
      node->state |= WATCHED;
    node->print = hash.print;
    node->state |= !each.is_defined     ? IMPORTED
                   : member->is_program ? EXPORTED | OF_PROGRAM
                                        : EXPORTED;
  }
}

static void note_unhardened(const struct graph *graph,
                            const struct member *member) {
  for (struct symbols each = symbols_of(member); advance(&each);) {
    struct node *node =
        named(graph, hash_of(each.name), IMPORTED | EXPORTED | WATCHED);
    if (node)
      node->state |= OPEN | VISIBLE | (each.is_defined ? PROVIDED : 0);
  }
}

static bool imports_from_program(const struct graph *graph,
                                 const struct member *member) {
  for (struct symbols each = symbols_of(member); advance(&each);)
    if (!each.is_defined && named(graph, hash_of(each.name), OF_PROGRAM))
      return true;
  return false;
}

// Whether `seeker` may look up any name in a hardened library, as a host does
// in its plugins. A library that the program starts with is no plugin of
// another.
static bool may_be_plugin_of(const struct graph *graph,
                             const struct member *library,
                             const struct member *seeker) {
  if (!library->is_lasting)
    return !imports_from_program(graph, library);
  return !graph->members[0].words &&
         (seeker->is_program || !seeker->is_lasting);
}

static void share_exports(const struct graph *graph,
                          const struct member *member) {
  for (struct symbols each = symbols_of(member); advance(&each);) {
    struct node *node = named(graph, hash_of(each.name), EXPORTED);
    if (node && each.is_defined)
      node->state |= OPEN | VISIBLE;
  }
}

void __hauberk_find_shared_symbols(const struct graph *graph) {
  const struct member *first = graph->members;
  const struct member *end = first + graph->member_count;
  for (const struct member *member = first; member < end; ++member)
    if (member->words)
      note_hardened(graph, member);
  const struct member *seeker = NULL;
  for (const struct member *member = first; member < end; ++member) {
    if (!member->words)
      note_unhardened(graph, member);
    // The later modules come last, and they and the program look furthest.
    if ((!seeker || !seeker->is_program) && looks_up_names(member))
      seeker = member;
  }
  for (const struct member *member = first; seeker && member < end; ++member)
    if (member->words && may_be_plugin_of(graph, member, seeker))
      share_exports(graph, member);
}

static bool is_in_name(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
         (c >= 'A' && c <= 'Z');
}

static void share_spelt_names(const struct graph *graph, const char *text,
                              size_t size) {
  const struct name_hash empty = hash_of("");
  struct name_hash hash = empty;
  for (; size--; ++text) {
    if (is_in_name(*text)) {
      hash_next(&hash, *text);
      continue;
    }
    struct node *node = *text || hash.number == empty.number
                            ? NULL
                            : named(graph, hash, EXPORTED);
    if (node)
      node->state |= OPEN | VISIBLE;
    hash = empty;
  }
}

// Some linkers put constants into one segment with the headers and the code,
// and so with the key page, which may be unreadable.
static void share_constants(const struct graph *graph,
                            const struct module *module,
                            const Elf64_Phdr *segment) {
  if (segment->p_flags != PF_R &&
      (segment->p_flags != (PF_R | PF_X) || segment->p_offset))
    return;
  uintptr_t start = module->base + segment->p_vaddr;
  uintptr_t end = start + segment->p_filesz;
  const struct runtime_note *note =
      (const void *)__hauberk_find_note(module, NOTE_TYPE_RUNTIME);
  uintptr_t key_page = note ? noted_address(module, note, note->key_page) : 0;
  if (start < key_page && key_page < end) {
    share_spelt_names(graph, (const char *)start, key_page - start);
    start = key_page + KEY_PAGE_SIZE;
  }
  share_spelt_names(graph, (const char *)start, end - start);
}

static bool is_libcs_plugin(const struct member *member) {
#ifdef LIBC_NAME_SERVICE_PREFIX
  const char *file = __hauberk_file_name(&member->module);
  return starts_with(file, LIBC_NAME_SERVICE_PREFIX) ||
         starts_with(file, LIBC_UNWINDER_PREFIX) ||
         has_symbol(member, LIBC_CONVERTER_SYMBOL, true);
#else
  (void)member;
  return false;
#endif
}

static bool is_unhardened_plugin(const struct graph *graph,
                                 const struct member *member) {
  if (member->words || member->is_lasting || is_libcs_plugin(member))
    return false;
  for (size_t i = 0; i < graph->member_count; ++i)
    if (__hauberk_needs(&graph->members[i].module, &member->module))
      return false;
  return true;
}

void __hauberk_find_lookups(const struct graph *graph) {
  struct node *plugins = __hauberk_find_node(graph, NODE_PLUGIN);
  for (size_t i = 0; i < graph->member_count; ++i) {
    const struct member *member = &graph->members[i];
    if (plugins && !plugins->state && is_unhardened_plugin(graph, member))
      plugins->state = OPEN | VISIBLE;
    if (!looks_up_names(member))
      continue;
    const struct module *module = &member->module;
    for (const Elf64_Phdr *segment = module->segments;
         segment < module->segments + module->count; ++segment)
      if (segment->p_type == PT_LOAD)
        share_constants(graph, module, segment);
  }
}
