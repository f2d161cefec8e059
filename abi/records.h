// The compiler's record of each function (docs/formats.md).
#ifndef HAUBERK_ABI_RECORDS_H
#define HAUBERK_ABI_RECORDS_H

#define RECORD_SECTION ".hauberk.functions"
#define RECORD_VERSION 1
#define RECORD_SIZE 16

// A record's flags.
#define RECORD_RECOVER (1 << 0)
#define RECORD_FRAME_POINTER (1 << 1)
#define RECORD_STACK_PROTECTOR (1 << 2)
#define RECORD_CANARY (1 << 3)
#define RECORD_STACK_CLASH (1 << 4)
#define RECORD_STRICT (1 << 5)
#define RECORD_COOKIE (1 << 6)
#define RECORD_MARKER (1 << 7) // the runtime's, of no function
#define RECORD_FORTIFY_SHIFT 8
#define RECORD_FORTIFY_MASK 3
#define RECORD_CHECKS_SHIFT 10
#define RECORD_FOREIGN_SHIFT 21
// Either of those two counts stops here, where it has all its bits set.
#define RECORD_HIGHEST_COUNT 0x7ff

// Beside the protections: the function's calling convention does not preserve
// the registers of the window.
#define RECORD_NO_WINDOW (1 << 7)

// Beside the enforced protections: the C library has no FORTIFY to turn on.
#define RECORD_NO_FORTIFY (1 << 7)

// How many checks of each function depend on each node of the type graph.
#define CHECKS_SECTION ".hauberk.checks"

#define PROTECTION_NAMES                                                       \
  "baseline", "returns", "pointers", "jitter", "zero", "cookies", "diversify"

#ifndef __ASSEMBLER__
// NOLINTBEGIN(performance-enum-size): C17 has no way to say it
// A protection, by the number of its bit in a record.
enum protection {
  PROTECTION_BASELINE,
  PROTECTION_RETURNS,
  PROTECTION_POINTERS,
  PROTECTION_JITTER,
  PROTECTION_ZERO,
  PROTECTION_COOKIES,
  PROTECTION_DIVERSIFY,
};

// How a function's return address is protected.
enum method {
  METHOD_OFF,
  METHOD_NO_RETURN,
  METHOD_NO_WRITE,
  METHOD_REGISTER,
  METHOD_LAZY,
  METHOD_MAC,
  METHOD_EXEMPT_ATTRIBUTE,
  METHOD_EXEMPT_IGNORELIST,
  METHOD_EXEMPT_NAKED,
  METHOD_EXEMPT_SPECIAL,
  METHOD_ASSEMBLY,
};
// NOLINTEND(performance-enum-size)
#endif

#endif
