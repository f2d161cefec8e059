// Reads a frame's registers from the unwinder's context.
//
// libgcc's accessors cannot be relied on. A C program does not link them, since
// glibc loads libgcc_s only to cancel a thread, and the copy that a module does
// link need not be the one that is running. But copies of libgcc pass contexts
// to each other, so their layout is fixed, and it is read directly. Any other
// unwinder is asked through its accessors.

#include "unwinder.h"

#include "layout.h"
#include "module.h"

#include <stddef.h>

#pragma weak _Unwind_GetCFA
#pragma weak _Unwind_GetGR
#pragma weak _Unwind_GetIPInfo

#define LIBGCC_SIGNAL_FRAME (UINT64_C(1) << 63)
#define LIBGCC_EXTENDED (UINT64_C(1) << 62)

struct libgcc_context {
  uintptr_t saved_at[LIBGCC_COLUMNS];
  uintptr_t callee_frame;
  const uint8_t *next;
  const uint8_t *exception_table, *text, *data, *function;
  uint64_t flags, version, pushed;
  // The register's `saved_at` is its value.
  bool by_value[LIBGCC_COLUMNS];
};

// Both libunwinds have an address where these flags are, or else in the column
// that libgcc leaves blank.
static bool is_from_libgcc(const struct libgcc_context *context) {
#ifdef LIBGCC_BLANK_COLUMN
  if (context->saved_at[LIBGCC_BLANK_COLUMN])
    return false;
#endif
  return (context->flags & ~(LIBGCC_SIGNAL_FRAME | LIBGCC_OWN_FLAGS)) ==
             LIBGCC_EXTENDED &&
         context->version == 0;
}

static uintptr_t libgcc_register(const struct libgcc_context *context,
                                 int number) {
  uintptr_t place = context->saved_at[number];
  return !place || context->by_value[number] ? place
                                             : *(const uintptr_t *)place;
}

static bool has_accessors(uintptr_t unwinder) {
  struct module module;
  if (!__hauberk_find_module(unwinder, &module))
    return false;
  const uintptr_t accessors[] = {(uintptr_t)_Unwind_GetCFA,
                                 (uintptr_t)_Unwind_GetGR,
                                 (uintptr_t)_Unwind_GetIPInfo};
  for (size_t i = 0; i < sizeof accessors / sizeof *accessors; ++i)
    if (!__hauberk_segment_of(&module, PT_LOAD, accessors[i], 1))
      return false;
  return true;
}

bool __hauberk_read_frame(struct _Unwind_Context *context, uintptr_t unwinder,
                          struct unwound_frame *frame) {
  const struct libgcc_context *libgcc = (const struct libgcc_context *)context;
  if (is_from_libgcc(libgcc)) {
    if (libgcc->flags & LIBGCC_SIGNAL_FRAME)
      return false;
    frame->next = libgcc->next;
    // A callee has a rule for it only if it changes stacks, as longjmp does.
    frame->stack_pointer = libgcc->saved_at[DWARF_STACK_POINTER]
                               ? libgcc_register(libgcc, DWARF_STACK_POINTER)
                               : libgcc->callee_frame;
    frame->frame_pointer = libgcc_register(libgcc, DWARF_FRAME_POINTER);
    frame->older = libgcc_register(libgcc, DWARF_OLDER);
    frame->newest = libgcc_register(libgcc, DWARF_NEWEST);
    return true;
  }
  if (!has_accessors(unwinder))
    return false;
  int interrupted = 0;
  frame->next = (const uint8_t *)_Unwind_GetIPInfo(context, &interrupted);
  frame->stack_pointer = _Unwind_GetCFA(context);
  frame->frame_pointer = _Unwind_GetGR(context, DWARF_FRAME_POINTER);
  frame->older = _Unwind_GetGR(context, DWARF_OLDER);
  frame->newest = _Unwind_GetGR(context, DWARF_NEWEST);
  // The libunwind of nongnu.org never says that a frame was interrupted.
  return !interrupted && __hauberk_may_be_in_call(frame);
}
