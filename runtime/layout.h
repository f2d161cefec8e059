// The layout of the key page and the note (docs/formats.md), for C and
// assembly.
#ifndef HAUBERK_LAYOUT_H
#define HAUBERK_LAYOUT_H

#define KEY_PAGE_VERSION 2
#define KEY_PAGE_SIZE 4096
#define KEY_PAGE_NAME "hauberk-key-2"
#define FORMAT_SYMBOL __hauberk_needs_runtime_of_format_2

// Where each routine starts, and where they end.
#define ROUTINE_MAC_RETURN 0
#define ROUTINE_MAC_FRAME 192
#define ROUTINE_ANCHOR 576
#define ROUTINE_MAC_POINTER 640
#define ROUTINE_MAC_ENTRY 832
#define ROUTINE_MAC_BLOCKS 1088
#define ROUTINE_FINISHED 1400 // a lone `ret`
#define ROUTINE_MAC_BATCH 1408
#define TEMPLATE_SIZE 2176

// How many pointers that last routine has room for, and takes at once.
#define BATCH_ROOM 96
#define BATCH_STEP 4

// The public AES round keys follow each mapping of the key page.
#define ROUND_KEYS_SIZE 160

// The anchor's are followed by private memory: the read-only list of the
// modules that stay loaded, and the tag store.
#define MODULES_OFFSET 8192
#define MODULES_SIZE 8192
#define STORE_OFFSET 16384
#define STORE_SIZE 331776

// Placeholders for 64-bit immediates in a template of the key page. The low
// seven bytes name the value, and the top byte is XORed into it.
#define PLACEHOLDER_KEY_LOW 0x574f4c5f59454b
#define PLACEHOLDER_KEY_HIGH 0x4749485f59454b
#define PLACEHOLDER_ANCHOR 0x5f524f48434e41

// Where the assembly finds the fields of `struct state`.
#define STATE_BUCKETS 8
#define STATE_BUCKET_MASK 16
#define STATE_HAS_AVX 24

#define NOTE_NAME "Hauberk"
#define NOTE_TYPE 1
#define NOTE_TYPE_GUARD 2
#define NOTE_TYPE_DIVERSIFIED 5
#define NOTE_TYPE_BLANK 6
#define NOTE_TYPE_GUARDS_RECOVER 7

#define FUNCTION_RECORD_VERSION 1
#define FUNCTION_RECORD_SIZE 16
#define FUNCTION_RECORD_MARKER_FLAG 0x80

// What the entry points tell the report about a violation.
#define VIOLATION_RETURN 0
#define VIOLATION_FRAME 1
#define VIOLATION_COOKIE 2

#endif
