// Which types unhardened code of this process can write (docs/open-types.md).
//
// A survey works out all open nodes for some modules, and keeps them as facts.
// The first is of the read-only list alone, which needs no lock, and usually
// has the answer. An intruder who erases facts only causes another survey, or
// an alarm.
//
// More modules mostly open more. But a type that is open because no hardened
// code makes it may be one that a later plugin makes. So that holds only for
// the modules of the moment, until a check has relied on it.

#include "pointers/foreign.h"

#include "module_set.h"
#include "notes.h"
#include "pointers/graph.h"
#include "pointers/tags.h"

enum { EMPTY_GRAPH_WORDS = 1 };

struct member __hauberk_member_for(const struct module *module) {
  struct member member = {.module = *module};
  const struct runtime_note *note =
      (const void *)__hauberk_find_note(module, NOTE_TYPE_RUNTIME);
  if (!note || note->start.version != KEY_PAGE_VERSION)
    return member;
  member.rows = (const void *)noted_address(module, note, note->graph);
  size_t words = (note->graph_end - note->graph) / sizeof *member.rows;
  member.words = words > EMPTY_GRAPH_WORDS ? words : 0;
  return member;
}

static void enter(struct member *into, const struct module *module,
                  size_t position) {
  struct member member = __hauberk_member_for(module);
  // Before this module has started, nothing tells those from the later ones.
  member.is_lasting =
      !__hauberk_count_lasting() || __hauberk_is_lasting(module);
  member.is_program = member.is_lasting && !position;
  // An assignment may become a call of memcpy.
  __builtin_memcpy_inline(into, &member, sizeof member);
}

static bool is_known_open(uint32_t node) {
  return __hauberk_recall(node, fact(FACT_OPEN, 0));
}

static void settle(const struct graph *graph, uint64_t openness) {
  __hauberk_settle_graph(graph);
  for (const struct node *node = graph->nodes;
       node < graph->nodes + graph->size; ++node)
    if (node->state & OPEN && !is_known_open(node->number))
      __hauberk_remember(node->number, openness);
}

static void survey(const struct module_set *set, const struct member *members,
                   size_t count) {
  struct graph graph = __hauberk_join_graphs(members, count);
  __hauberk_find_shared_symbols(&graph);
  if (set->is_whole)
    __hauberk_find_lookups(&graph);
  settle(&graph, fact(FACT_OPEN, 0));
  graph.has_all_makers = set->is_whole && !__hauberk_is_wholly_hardened(&graph);
  if (graph.has_all_makers)
    settle(&graph, fact(FACT_OPEN_FOR_NOW, set->identity));
  __hauberk_free_graph(&graph);
}

// With `for_unloading`, only if an unhardened module can be unloaded.
static bool survey_once(const struct module_set *set, uintptr_t for_unloading) {
  uint64_t surveyed = fact(FACT_SURVEYED, set->identity);
  if (__hauberk_recall(set->is_whole, surveyed))
    return true;
  size_t size = set->most * (sizeof(struct module) + sizeof(struct member));
  struct module *modules = __hauberk_map(size);
  struct member *members = (void *)&modules[set->most];
  size_t count = __hauberk_read_modules(set, modules);
  bool is_needed = !for_unloading;
  for (size_t i = 0; i < count; ++i) {
    enter(&members[i], &modules[i], i);
    is_needed |= !members[i].words && !members[i].is_lasting;
  }
  if (is_needed) {
    survey(set, members, count);
    __hauberk_remember(set->is_whole, surveyed);
  }
  __hauberk_unmap(modules, size);
  return is_needed;
}

static bool is_open_among(const struct module_set *set, uintptr_t node) {
  survey_once(set, false);
  if (__hauberk_recall(node, fact(FACT_OPEN_FOR_NOW, set->identity)))
    __hauberk_remember(node, fact(FACT_OPEN, 0));
  return is_known_open(node);
}

void __hauberk_before_unloading(void) {
  __hauberk_ask_all_modules(survey_once, true);
}

bool __hauberk_is_open(uint32_t node) {
  return is_known_open(node) ||
         __hauberk_ask_known_modules(is_open_among, node) ||
         __hauberk_ask_all_modules(is_open_among, node);
}
