// Addresses on arm64, and the routines of its key page (docs/arm64-formats.md).
#ifndef HAUBERK_ABI_AARCH64_LAYOUT_H
#define HAUBERK_ABI_AARCH64_LAYOUT_H

#define ADDRESS_BITS 48
// The largest size of a page.
#define KEY_PAGE_SIZE 65536

// Follows the name of the page's memfd if its routines use `pacga`.
#define PACGA_SUFFIX "-pacga"

// Where each routine starts, and where they end.
#define ROUTINE_SPILL 0
#define ROUTINE_FILL 512
#define ROUTINE_ANCHOR 1024
#define ROUTINE_MAC_POINTER 1088
#define ROUTINE_MAC_ENTRY 1408
#define ROUTINE_MAC_BLOCKS 1728
#define ROUTINE_FINISHED 2368 // a lone `ret`
#define TEMPLATE_SIZE 2432
// This one holds no key, and lies after the page.
#define ROUTINE_DRAW_SHIFT 65792

// Where the routines of `pointers` that the audit must tell apart start, from
// the start of those that come back.
#define POINTERS_CHECK 64
#define POINTERS_LABEL 512
#define POINTERS_SIGN 1024
#define POINTERS_HOLD 1536
#define POINTERS_RECHECK 1664
#define POINTERS_HOLD_KEEPING_FLAGS 1792
#define POINTERS_RECHECK_KEEPING_FLAGS 1856
#define POINTERS_RECHECK_RECOVERING 1920
#define POINTERS_ACCEPT 2048
#define POINTERS_LEND 2112
#define POINTERS_BAD_USE 2176
#define POINTERS_BAD_ESCAPE 2240

// The public AES round keys follow each mapping of the key page.
#define ROUND_KEYS_SIZE 160

#endif
