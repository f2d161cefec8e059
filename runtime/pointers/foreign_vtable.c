// Reads the run-time type information of the Itanium C++ ABI, as far as it lies
// in read-only memory.

#include "pointers/foreign.h"
#include "pointers/graph.h"

#include "abi/libraries.h"
#include "libc_facts.h"
#include "pointers/tags.h"
#include "system.h"

struct type_info;

// What lies before the place that a vtable pointer points to.
struct vtable_head {
  long offset_to_top;
  const struct type_info *type;
};

struct base_info {
  const struct type_info *type;
  long offset_and_flags;
};
enum { BASE_IS_VIRTUAL = 1, BASE_OFFSET_SHIFT = 8, DEEPEST_HIERARCHY = 64 };

struct type_info {
  const struct vtable_head *after_head;
  const char *name;
  union {
    const struct type_info *only_base;
    struct {
      unsigned flags, base_count;
    };
  };
  struct base_info bases[];
};

static const char *name_of(const struct type_info *type) {
  if (!__hauberk_is_read_only((uintptr_t)type,
                              offsetof(struct type_info, only_base)) ||
      !__hauberk_is_read_only((uintptr_t)type->name, 1))
    return NULL;
  return type->name + (type->name[0] == '*'); // GCC's mark of a local class
}

// Whether `type` has the class at that offset. A virtual base may be anywhere.
static bool has_class(const struct type_info *type, uint32_t class_hash,
                      long offset, bool anywhere, int depth) {
  const char *name = name_of(type);
  if (!name || depth > DEEPEST_HIERARCHY)
    return false;
  if (hash_of(name).number == class_hash)
    return anywhere || offset == 0;

  const struct vtable_head *head = type->after_head - 1;
  const char *form = __hauberk_is_read_only((uintptr_t)head, sizeof *head)
                         ? name_of(head->type)
                         : NULL;
  if (!form || same_text(form, "N10__cxxabiv117__class_type_infoE"))
    return false;
  // libstdc++ derives a form of its own from the one with a single base.
  if (!same_text(form, "N10__cxxabiv121__vmi_class_type_infoE"))
    return has_class(type->only_base, class_hash, offset, anywhere, depth + 1);
  for (unsigned i = 0; i < type->base_count; ++i) {
    long bits = type->bases[i].offset_and_flags;
    if (has_class(type->bases[i].type, class_hash,
                  offset - (bits >> BASE_OFFSET_SHIFT),
                  anywhere || (bits & BASE_IS_VIRTUAL), depth + 1))
      return true;
  }
  return false;
}

static bool is_cxx_name(const char *name, uint32_t unused) {
  (void)unused;
  return starts_with(name, "_Z") || same_text(name, "__cxa_pure_virtual");
}

static bool names_type_info(const char *name, uint32_t class_hash) {
  static const char prefix[] = "_ZTI";
  return starts_with(name, prefix) &&
         hash_of(name + sizeof prefix - 1).number == class_hash;
}

static bool has_shared_type_info(uint32_t class_hash) {
  for (size_t i = 0; i < __hauberk_count_lasting(); ++i)
    if (__hauberk_any_symbol(__hauberk_lasting(i), names_type_info, class_hash))
      return true;
  return false;
}

// Whether the module can have a vtable without type information for the class.
// A hardened one says so. Another may derive such a class from any, but need
// show no sign of C++ only if the class is a bare interface, as a plugin's is.
static bool may_lack_rtti(const struct module *module, uint32_t class_hash) {
  struct member member = __hauberk_member_for(module);
  if (member.words)
    return __hauberk_may_lack_rtti(&member);
  const char *name = __hauberk_own_name(module);
  return !starts_with(name, LIBC_NAME_PREFIX) &&
         !starts_with(name, GNU_CXX_NAME_PREFIX) &&
         !starts_with(name, LLVM_CXX_NAME_PREFIX) &&
         (__hauberk_any_symbol(module, is_cxx_name, 0) ||
          !has_shared_type_info(class_hash));
}

// Code that was built with -fno-rtti leaves only the shape to go by.
static bool looks_like_vtable(const struct vtable_head *head,
                              uint32_t class_hash) {
  const uintptr_t *first = (const uintptr_t *)(head + 1);
  struct module module;
  return head->offset_to_top <= 0 && head->offset_to_top > INT32_MIN &&
         __hauberk_is_read_only((uintptr_t)first, sizeof *first) &&
         __hauberk_find_code(*first, &module) &&
         __hauberk_is_open_entry(&module, *first) &&
         __hauberk_find_module((uintptr_t)head, &module) &&
         may_lack_rtti(&module, class_hash);
}

bool __hauberk_is_foreign_vtable(uint64_t value, uint64_t site) {
  const struct vtable_head *head = (const void *)(value - sizeof *head);
  if ((uintptr_t)head % WORD ||
      !__hauberk_is_read_only((uintptr_t)head, sizeof *head))
    return false;
  return head->type ? has_class(head->type, site >> SITE_NODE_SHIFT,
                                -head->offset_to_top,
                                (site & LABEL_MASK) == ANY_VTABLE, 0)
                    : looks_like_vtable(head, site >> SITE_NODE_SHIFT);
}

// A module that was linked with `-z norelro` has its constants among its data.
static bool is_in_module_without_relro(uintptr_t address) {
  struct module module;
  return __hauberk_find_module(address, &module) &&
         !__hauberk_segment_start(&module, PT_GNU_RELRO);
}

bool __hauberk_is_type_info(uint64_t value, uintptr_t slot, uint64_t site) {
  if (LABEL_KIND(site) != POINTER_VTABLE)
    return false;
  uint32_t class_hash = hash_of("St9type_info").number;
  unsigned label = MAKE_LABEL(POINTER_VTABLE, 1 + class_hash % LABEL_TYPE_MASK);
  if ((site & LABEL_MASK) != label ||
      !(__hauberk_is_read_only(slot, WORD) ||
        is_in_module_without_relro(slot)) ||
      *(const any_word *)slot != value)
    return false;
  return is_in_module_without_relro(value) ||
         __hauberk_is_foreign_vtable(
             value, (uint64_t)class_hash << SITE_NODE_SHIFT | label);
}
