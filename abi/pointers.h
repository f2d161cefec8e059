// What the compiler and the runtime agree on for `pointers` (docs/formats.md).
// For C, C++ and assembly.
#ifndef HAUBERK_ABI_POINTERS_H
#define HAUBERK_ABI_POINTERS_H

// A label is a kind and a type. Label 0 is none.
#define LABEL_TYPE_BITS 13
#define LABEL_TYPE_MASK ((1 << LABEL_TYPE_BITS) - 1)
#define LABEL_MASK 0xffff
#define MAKE_LABEL(kind, type) ((kind) << LABEL_TYPE_BITS | (type))
#define LABEL_KIND(label) (((label) & LABEL_MASK) >> LABEL_TYPE_BITS)

#define POINTER_FUNCTION 1
#define POINTER_MEMBER 2     // the first word of a member function pointer
#define POINTER_ADJUSTMENT 3 // its second word
#define POINTER_VTABLE 4
#define POINTER_DATA 5
#define POINTER_FACT 6 // a tag by value
#define POINTER_LOAN 7 // of a fact: the two labels below
// In a slot's tag that kind is for a value that lay in no module's code.
#define POINTER_OUTSIDE 7

// Hashes of types are never 0.
#define ANY_VTABLE MAKE_LABEL(POINTER_VTABLE, 0)
// Of the words of a constant member pointer whose type is not known.
#define ANY_MEMBER MAKE_LABEL(POINTER_MEMBER, 0)
#define ANY_ADJUSTMENT MAKE_LABEL(POINTER_ADJUSTMENT, 0)
// Of the origin in a jmp_buf or a ucontext_t. Other data has its size for a
// type.
#define ORIGIN_LABEL MAKE_LABEL(POINTER_DATA, 0)
#define LENT_AS_DATA MAKE_LABEL(POINTER_LOAN, 1)
#define LENT_FOR_ANY_USE MAKE_LABEL(POINTER_LOAN, 2)

// A site is a label, these flags, and a node of the type graph. That of a
// vtable pointer is the hash of its class's name.
#define SITE_FOREIGN (1 << 16)
#define SITE_STRICT (1 << 17)
#define SITE_SHARED (1 << 18)   // stored to while others may be loading
#define SITE_INFERRED (1 << 19) // like a foreign one, if the node is open
#define SITE_REQUIRED (1 << 20) // an invalid pointer ends the process
#define SITE_NODE_SHIFT 32

// What a failed check gives in place of the pointer. It is even, and no
// program's memory lies there.
#define INVALID_POINTER (-0x7eadbee0)

// An odd pointer to a member function is an offset into the vtable, plus one.
// No valid one is greater than this.
#define LAST_VTABLE_OFFSET 0xffff

// What a claim in the machine code tells the audit about a register.
#define CLAIM_LEAVES 1  // a code pointer, on its way out of the function
#define CLAIM_TABLE 2   // the address of read-only code pointers
#define CLAIM_ARRIVED 3 // a code pointer that was handed over in memory

// In the salt of a ticket: the value may have been passed on unchecked, because
// it lay in no module's code.
#define SALT_MAY_BE_OUTSIDE 1
// From this label on, a tag by value says that the weaker check has taken it.
#define FIRST_ACCEPTANCE_LABEL MAKE_LABEL(POINTER_FACT, 1 << 12)
// For the seal of __builtin_setjmp's buffer.
#define BUILTIN_JUMP_LABEL MAKE_LABEL(POINTER_FACT, 3)

// FNV-1a, for the names of types.
#define NAME_HASH_BASIS 0x811c9dc5
#define NAME_HASH_PRIME 0x01000193
// Of `void (void)`, whose name is "v".
#define CONSTRUCTOR_LABEL                                                      \
  MAKE_LABEL(POINTER_FUNCTION,                                                 \
             1 + (NAME_HASH_BASIS ^ 'v') * NAME_HASH_PRIME % LABEL_TYPE_MASK)

// The first word of __hauberk_short_cuts points to a table of bytes, whose bits
// say where a tag is worth looking for. It is indexed by a shifted number,
// modulo its size.
#define HINTS_SIZE 65536
// Whether any value of this page has been signed.
#define HINT_SIGNED_PAGE 1
#define SIGNED_PAGES_SHIFT 12
// Whether this line of memory, or the next, has ever had a tag.
#define HINT_TAGGED_LINE 2
#define TAGGED_LINES_SHIFT 8

// The table of the pointers that a module has from its start.
#define POINTERS_SECTION "hauberk_pointers"
// What to do at start-up with a word of a global's initialiser.
#define INITIAL_SIGN 0
#define INITIAL_LEND 1
#define INITIAL_ACTION_SHIFT 24

#endif
