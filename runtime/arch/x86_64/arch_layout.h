// The constants of x86-64 that general code uses, for C and assembly.
#ifndef HAUBERK_ARCH_LAYOUT_H
#define HAUBERK_ARCH_LAYOUT_H

#include "abi/x86_64/layout.h"

#define ADDRESS_LIMIT "128 TiB"
// The bits of an address that the processor does not ignore.
#define SIGNIFICANT_BITS 64
// So many of the top bits of a MAC are hard to guess.
#define MAC_BITS 64
// Which word of a pointer to a member function says that it is virtual.
#define ADJUSTMENT_MARKS_VIRTUAL 0
// Whether an entry of the window and a tag cover the caller's frame pointer.
#define COVERS_FRAME_POINTER 1

#define MODULES_SIZE 8192
// A hidden key needs this room before the anchor. Its spare copy has the second
// page.
#define ROOM_BEFORE_ANCHOR (2L * KEY_PAGE_SIZE)
#define SPARE_FROM_STORE (-STORE_OFFSET - KEY_PAGE_SIZE)

// Placeholders for 64-bit immediates in a template of the key page. The low six
// bytes name a list of words, the next is an index, and the top byte is XORed
// into that word.
#define PLACEHOLDER_KEY 0x44575f59454b
#define PLACEHOLDER_ANCHOR 0x524f48434e41
#define PLACEHOLDER_INDEX_SHIFT 48
// The cipher's two, and two with which a spill starts.
#define KEY_WORDS 4

// A hidden key's page is one of those from this address on. Programs, their
// heaps and the kernel's own choices lie mostly below and above them.
#define FIRST_HIDING_PLACE 0x600000000000
// The GS base points this far into that page. A program's own base points to
// something aligned, so the two cannot be confused.
#define BASE_MARK 0xad3
// The page's contents: the key for each kind, and then the last round key
// with the key's low word XORed in, which saves the routines a step.
#define LAST_ROUND_KEY_AT 64
#define SECRET_SIZE 80

// The jumps that follow a module's round keys, one for each routine.
#define DETOURS (KEY_PAGE_SIZE + ROUND_KEYS_SIZE)
#define DETOUR_SIZE 8

#define DWARF_FRAME_POINTER 6
#define DWARF_STACK_POINTER 7
#define DWARF_OLDER 14
#define DWARF_NEWEST 15
#define LIBGCC_COLUMNS 18
#define LIBGCC_OWN_FLAGS 0

#endif
