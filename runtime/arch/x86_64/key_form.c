// The key exists only as immediates in code that is mapped PROT_EXEC alone,
// which Linux makes unreadable with a protection key. Where it has none, the
// code holds no key, and loads one that is hidden (hidden_key.c).

#include "key_page.h"

#include "arch_keys.h"
#include "hidden_key.h"
#include "message.h"
#include "system.h"

// Its routines jump to those at the anchor.
extern const uint8_t __hauberk_template_jumps[TEMPLATE_SIZE]
    __attribute__((visibility("hidden")));

static void map_anchor(uintptr_t anchor, bool for_hidden_key) {
  struct form form = {.name = KEY_PAGE_NAME,
                      .template = __hauberk_cpu_template(for_hidden_key),
                      .has_key = !for_hidden_key};
  if (!form.template)
    __hauberk_refuse("this processor has no AES instructions; enable them in "
                     "the firmware or the virtual machine, or build with "
                     "-fno-hauberk=returns,pointers",
                     0);
  __hauberk_map_form(form, anchor, (void *)anchor);
}

void __hauberk_cpu_make_anchor(uintptr_t anchor, bool may_call_libc) {
  // Only a finished page shows whether the kernel had a protection key left for
  // it. If not, that page and its key are dropped unused.
  if (has_protection_keys()) {
    map_anchor(anchor, false);
    if (__hauberk_key_is_execute_only(anchor))
      return;
  }
  map_anchor(anchor, __hauberk_hide_key(anchor, may_call_libc));
}

uintptr_t __hauberk_cpu_make_stand_in(uintptr_t anchor) {
  struct form form = {.name = "hauberk-jumps",
                      .template = __hauberk_template_jumps};
  return __hauberk_map_form(form, anchor, NULL);
}

void __hauberk_refuse_readable_key(uintptr_t anchor) {
  if (!__hauberk_key_is_execute_only(anchor))
    __hauberk_refuse(
        "the key would not be execute-only, as no memory "
        "protection key is available; see `hauberk doctor`, or build without "
        "-fhauberk-require-execute-only",
        0);
}
