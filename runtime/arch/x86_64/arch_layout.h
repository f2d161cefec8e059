// The constants of x86-64 that general code uses, for C and assembly.
#ifndef HAUBERK_ARCH_LAYOUT_H
#define HAUBERK_ARCH_LAYOUT_H

#include "abi/x86_64/layout.h"

// Placeholders for 64-bit immediates in a template of the key page. The low
// seven bytes name the value, and the top byte is XORed into it.
#define PLACEHOLDER_KEY_LOW 0x574f4c5f59454b
#define PLACEHOLDER_KEY_HIGH 0x4749485f59454b
#define PLACEHOLDER_ANCHOR 0x5f524f48434e41

#define DWARF_STACK_POINTER DWARF_RSP
#define DWARF_FRAME_POINTER DWARF_RBP
#define DWARF_BASE_POINTER DWARF_RBX
#define LIBGCC_COLUMNS 18

// Of each of the guard's ways into a signal's handler.
#define ENTRY_POINT_SIZE 16
// A flag of an action that the kernel keeps, and that means nothing here:
// SA_EXPOSE_TAGBITS.
#define SPARE_ACTION_FLAG 0x800U

#endif
