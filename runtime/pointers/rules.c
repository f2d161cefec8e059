// When a pointer is valid though its slot has no tag with the site's label.
// docs/pointers.md gives the rules. The processor's pointers.S comes here when
// its short way does not lead to an answer.

#include "libc_facts.h"
#include "pointers/alarm.h"
#include "pointers/constructors.h"
#include "pointers/foreign.h"
#include "pointers/tags.h"

// What the weaker check takes in a member function pointer besides addresses.
enum { LONGEST_VTABLE = 1 << 13, LARGEST_ADJUSTMENT = 1 << 20 };

static bool is_lent(uint64_t value, unsigned label) {
  return __hauberk_recall(value, fact(FACT_LENT, label)) ||
         (__hauberk_recall(value, fact(FACT_LENT, outside_label(label))) &&
          !__hauberk_points_to_code(value));
}

static bool was_in_slot(uint64_t value, uintptr_t slot, unsigned label) {
  return __hauberk_is_in_history(value, slot, label) ||
         (__hauberk_is_in_history(value, slot, outside_label(label)) &&
          !__hauberk_points_to_code(value));
}

static bool is_target(uint64_t value, unsigned label) {
  return __hauberk_recall(value, fact(FACT_TARGET, label));
}

// Whether the function has a type that the program reads as data somewhere.
static bool is_read_as_data(uint64_t value) {
  for (unsigned type = 1; type <= LABEL_TYPE_MASK; ++type) {
    unsigned label = MAKE_LABEL(POINTER_FUNCTION, type);
    if (is_target(value, label) && __hauberk_is_open(label))
      return true;
  }
  return false;
}

static bool fits_weaker_check(uint64_t value, uint64_t site) {
  unsigned label = site & LABEL_MASK;
  switch (LABEL_KIND(label)) {
  case POINTER_VTABLE:
    return __hauberk_is_foreign_vtable(value, site);
  case POINTER_ADJUSTMENT:
    return value + LARGEST_ADJUSTMENT < 2UL * LARGEST_ADJUSTMENT;
  case POINTER_MEMBER:
    // A small one is no address, but an offset in the vtable, with its mark.
    if (value % 2 || value < LONGEST_VTABLE)
      return value % WORD == !ADJUSTMENT_MARKS_VIRTUAL &&
             value < LONGEST_VTABLE;
    break;
  default:
    break;
  }
  return is_target(value, label) ||
         (LIBC_MAY_BE_HARDENED && label == CONSTRUCTOR_LABEL &&
          __hauberk_is_constructor(value)) ||
         __hauberk_is_foreign_code(value) ||
         ((site & (SITE_FOREIGN | SITE_STRICT)) == SITE_FOREIGN &&
          __hauberk_points_to_code(value) && is_read_as_data(value));
}

// The weaker check's yes is kept as a tag by value, for the whole site.
static uint64_t acceptance(uint64_t site) {
  return __builtin_rotateright64(site, SITE_NODE_SHIFT) |
         binding(0, FIRST_ACCEPTANCE_LABEL);
}

// The first to come keeps a place among the copies. If two took turns, threads
// would contend for it.
static void accept_from_now_on(uint64_t value, uint64_t site) {
  uint64_t bound = acceptance(site);
  __hauberk_remember(value, bound);
  entry *copy = &the_store()->acceptances[(value / WORD + bound) % ACCEPTANCES];
  if (!*copy)
    *copy = make_entry(value, bound, 0);
}

static bool has_passed_weaker_check(uint64_t value, uint64_t site) {
  return site & (SITE_FOREIGN | SITE_INFERRED) &&
         __hauberk_recall(value, acceptance(site));
}

static bool passes_weaker_check(uint64_t value, uint64_t site) {
  if (!(site & (SITE_FOREIGN | SITE_INFERRED)) ||
      !fits_weaker_check(value, site) ||
      !(site & SITE_FOREIGN || __hauberk_is_open(site >> SITE_NODE_SHIFT)))
    return false;
  // Where there is generated code now, a library may be loaded later.
  if (LABEL_KIND(site) == POINTER_VTABLE || __hauberk_points_to_code(value))
    accept_from_now_on(value, site);
  return true;
}

// The rules that need no slot. A foreign site's usual case is among them.
static bool is_valid_anywhere(uint64_t value, unsigned found, uint64_t site) {
  unsigned label = site & LABEL_MASK, kind = LABEL_KIND(label);
  if (kind == POINTER_VTABLE)
    return (LABEL_KIND(found) == POINTER_VTABLE &&
            (found == ANY_VTABLE || label == ANY_VTABLE)) ||
           is_lent(value, label) || is_lent(value, ANY_VTABLE);
  // A slot of another type may hold a function that itself has the right one.
  if (kind == POINTER_FUNCTION &&
      (((LABEL_KIND(found) == POINTER_FUNCTION || site & SITE_FOREIGN) &&
        is_target(value, label)) ||
       (!(site & SITE_STRICT) && is_lent(value, LENT_AS_DATA))))
    return true;
  if ((kind == POINTER_MEMBER || kind == POINTER_ADJUSTMENT) &&
      is_lent(value, MAKE_LABEL(kind, 0)))
    return true;
  return is_lent(value, label) ||
         (kind != POINTER_ADJUSTMENT && is_lent(value, LENT_FOR_ANY_USE));
}

static bool is_plainly_valid(uint64_t value, unsigned found, uint64_t site) {
  return found == (site & LABEL_MASK) ||
         (LABEL_KIND(site) <= POINTER_MEMBER &&
          ((!value && !has_tag_for_zero(site)) ||
           (found == outside_label(site) && !__hauberk_points_to_code(value))));
}

// For a value whose tag has the label `found`; 0 if it has no tag.
static bool is_acceptable(uint64_t value, unsigned found, uint64_t site) {
  return is_plainly_valid(value, found, site) ||
         has_passed_weaker_check(value, site) ||
         is_valid_anywhere(value, found, site) ||
         passes_weaker_check(value, site);
}

static bool is_valid(uint64_t value, uintptr_t slot, uint64_t site) {
  // The value may be newer than what this thread has seen of the store.
  atomic_thread_fence(memory_order_acquire);
  if (has_passed_weaker_check(value, site))
    return true;
  unsigned found = __hauberk_find_label(value, slot);
  if (!found && !(untagged(slot) >> ADDRESS_BITS)) {
    if (__hauberk_recall(value, binding(slot, site)) ||
        was_in_slot(value, slot, site & LABEL_MASK))
      return true;
    // It is valid in any slot of this type, or it is a constant. With a tag,
    // the next check is quick.
    if (LABEL_KIND(site) == POINTER_FUNCTION
            ? is_lent(value, site & LABEL_MASK)
            : __hauberk_is_type_info(value, slot, site)) {
      __hauberk_write_tag(value, slot, site & LABEL_MASK);
      return true;
    }
    // So is a function that was cast to data, which then takes the short way.
    if (LABEL_KIND(site) == POINTER_FUNCTION && !(value >> ADDRESS_BITS) &&
        (site & (SITE_INFERRED | SITE_STRICT)) == SITE_INFERRED &&
        is_lent(value, LENT_AS_DATA)) {
      accept_from_now_on(value, site);
      return true;
    }
  }
  return is_plainly_valid(value, found, site) ||
         is_valid_anywhere(value, found, site) ||
         passes_weaker_check(value, site);
}

// What hardened code gives a check, in read-only memory.
struct site {
  uint64_t number;
  char texts[]; // only with SITE_REQUIRED
};

uint64_t __hauberk_answer_for_slot(uint64_t value, uintptr_t slot,
                                   const struct site *site, uintptr_t next) {
  if (is_valid(value, slot, site->number))
    return value;
  if (site->number & SITE_REQUIRED)
    __hauberk_report_use(value, site->texts, false, next);
  return INVALID_POINTER;
}

// `label` is what the value `earlier` was found to have.
uint64_t __hauberk_answer_again(uint64_t value, uint64_t earlier, uint64_t site,
                                uintptr_t unused, unsigned label) {
  (void)unused;
  return is_acceptable(value, value == earlier ? label : 0, site)
             ? value
             : INVALID_POINTER;
}

void __hauberk_lend_value(uint64_t value, uintptr_t unused, unsigned label) {
  (void)unused;
  if (value ? value != (uint64_t)INVALID_POINTER : has_tag_for_zero(label))
    __hauberk_remember(value,
                       fact(FACT_LENT, __hauberk_label_for(value, label)));
}
