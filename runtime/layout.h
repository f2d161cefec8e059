// What the runtime's C and assembly agree on.
#ifndef HAUBERK_LAYOUT_H
#define HAUBERK_LAYOUT_H

#include "abi/key_page.h"
#include "abi/notes.h"
#include "abi/records.h"
#include "abi/window.h"
#include "arch_layout.h"

// KEY_PAGE_SIZE is that of the processor's largest pages.
#define SMALLEST_PAGE_SIZE 4096

// The anchor's mapping and its round keys are followed by private memory: the
// read-only list of the modules that stay loaded, and the tag store.
#define MODULES_OFFSET (2L * KEY_PAGE_SIZE)
#define STORE_OFFSET (MODULES_OFFSET + MODULES_SIZE)
#define STORE_SIZE 348160

// Where the assembly finds the fields of `struct state`.
#define STATE_BUCKETS 8
#define STATE_BUCKET_MASK 16
#define STATE_OWN_CODE 24
#define STATE_PROGRAM_CODE 40
#define STATE_WIDE_VECTORS 56
#define STATE_STARTED 58
#define STATE_STORE 64
#define STATE_LENT_SITES 72

// What the entry points tell the report about a violation.
#define VIOLATION_RETURN 0
#define VIOLATION_FRAME 1
#define VIOLATION_COOKIE 2

#endif
