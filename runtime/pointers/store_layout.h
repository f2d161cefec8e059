// The shape of the tag store, for C and assembly. store.c explains it.
#ifndef HAUBERK_POINTERS_STORE_LAYOUT_H
#define HAUBERK_POINTERS_STORE_LAYOUT_H

#define ADDRESS_BITS 47
#define REGION_SHIFT 26
#define LEAF_SHIFT 8
#define REGION_BYTES (1 << REGION_SHIFT)
#define LEAF_BYTES (1 << LEAF_SHIFT)

// An entry is, from its top: 45 bits of MAC, the label, and the slot's low
// bits.
#define ENTRY_MAC_SHIFT 19
#define ENTRY_LABEL_SHIFT 3

#endif
