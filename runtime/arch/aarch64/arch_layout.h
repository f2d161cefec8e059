// The constants of arm64 that general code uses, for C and assembly.
#ifndef HAUBERK_ARCH_LAYOUT_H
#define HAUBERK_ARCH_LAYOUT_H

#include "abi/aarch64/layout.h"

#define ADDRESS_LIMIT "256 TiB"
// The bits of an address that the processor does not ignore.
#define SIGNIFICANT_BITS 56
// So many of the top bits of a MAC are hard to guess, in every form.
#define MAC_BITS 32
// Which word of a pointer to a member function says that it is virtual.
#define ADJUSTMENT_MARKS_VIRTUAL 1
// Whether an entry of the window and a tag cover the caller's frame pointer.
#define COVERS_FRAME_POINTER 0

#define MODULES_SIZE KEY_PAGE_SIZE
#define ROOM_BEFORE_ANCHOR 0

// Placeholders for words in a template of the key page, each of which is loaded
// by a movz and three movk. The low six bytes name a list of words, and the
// rest is an index.
#define PLACEHOLDER_KEY 0x44575f59454b
#define PLACEHOLDER_ANCHOR 0x524f48434e41
#define PLACEHOLDER_INDEX_SHIFT 48
// The cipher's two, two with which a spill starts, and two for a seal's words.
#define KEY_WORDS 6

#define DWARF_FRAME_POINTER 29
#define DWARF_STACK_POINTER 31
#define DWARF_OLDER 27
#define DWARF_NEWEST 28
#define LIBGCC_COLUMNS 98
// LLVM's libunwind has the stack pointer in this place.
#define LIBGCC_BLANK_COLUMN 33
// That the return address is signed.
#define LIBGCC_OWN_FLAGS (1UL << 61)

// The bits of the kinds of wide vectors.
#define WIDE_SVE_BIT 0
#define WIDE_SME_BIT 1

#endif
