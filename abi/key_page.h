// The key page, and what follows it in memory (docs/formats.md).
#ifndef HAUBERK_ABI_KEY_PAGE_H
#define HAUBERK_ABI_KEY_PAGE_H

#define KEY_PAGE_VERSION 2
// The name of its memfd ends with the version.
#define KEY_PAGE_PREFIX "hauberk-key-"
#define KEY_PAGE_NAME KEY_PAGE_PREFIX "2"
// On x86-64, its templates lie apart from other data. Their jumps would pass
// for distances to the module's own code.
#define TEMPLATES_SECTION ".hauberk.templates"
// Each object and bitcode file of this version that needs the runtime refers to
// this symbol.
#define FORMAT_SYMBOL "__hauberk_needs_runtime_of_format_2"

// A hidden key lies in one of 2^32 pages.
#define HIDING_PLACE_BITS 32

#endif
