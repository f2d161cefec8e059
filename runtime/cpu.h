// What the runtime needs from the processor. The build puts one folder of arch/
// on the include path. It provides this, the headers named arch_*.h, the entry
// points that hardened code calls, and the guard's part of a signal's frame.
#ifndef HAUBERK_CPU_H
#define HAUBERK_CPU_H

#include "layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// This module's place for the key page, and the constants that follow it.
extern const uint8_t __hauberk_key_page[];
extern const uint8_t __hauberk_round_keys[ROUND_KEYS_SIZE];

// Maps the process's key page at `anchor`, in the best form that the processor
// allows, or refuses to start. `may_call_libc` is false while libc may not be
// relocated.
void __hauberk_cpu_make_anchor(uintptr_t anchor, bool may_call_libc);

// Maps a page that does the anchor's work, for a module that cannot map that
// one a second time. Returns its address.
uintptr_t __hauberk_cpu_make_stand_in(uintptr_t anchor);

// Lets the processor run code that has just been written.
static inline void publish_code(const volatile uint8_t *code, size_t size);

// Asks a module's key page for the anchor: 0 if that module has not started.
uintptr_t __hauberk_cpu_anchor(const uint8_t *page);

// Puts one of `words` into `code` wherever its template has that placeholder.
// No register or spill slot ever holds a whole one.
void __hauberk_cpu_fill_in(volatile uint8_t *code, const uint8_t *template,
                           size_t size, uint64_t placeholder,
                           const volatile uint8_t *words);

// Valgrind's client request. On a processor it does nothing, and gives 0.
static inline uintptr_t ask_valgrind(uintptr_t request, uintptr_t a,
                                     uintptr_t b);

// The MAC of a value and what it is bound to: a label and an address.
static inline uint64_t __hauberk_cpu_tag(uint64_t value, uint64_t bound);

// Whether an entry of the tag store holds that MAC. The MAC stays in a
// register, and is wiped.
static inline bool __hauberk_cpu_is_tag(uint64_t entry, uint64_t value,
                                        uint64_t bound);

// Gives the slot `to` the tag that `from` has for this value, if it has one.
static inline void __hauberk_cpu_copy_tag(uint64_t value, uintptr_t to,
                                          uintptr_t from);

// Only a processor that can make several MACs at once has batches.
#ifdef BATCH_ROOM
// Pointers that are being moved, with their entries in the tag store.
struct batch {
  uint64_t values[BATCH_ROOM], slots[BATCH_ROOM], entries[BATCH_ROOM];
};

// Replaces each value by its entry for the slot that lies `distance` further,
// or by 0 if its present entry is not valid. It fails, and leaves the values
// spoilt, if a signal interrupts it. It needs wide AES, and changes the vector
// registers.
bool __hauberk_cpu_retag(struct batch *, size_t count, uintptr_t distance);
bool __hauberk_cpu_has_wide_aes(void);
#endif

// The MAC of a word and of one or more further words.
uint64_t __hauberk_cpu_seal(uint64_t word, const void *blocks, size_t size);
bool __hauberk_cpu_is_seal(uint64_t candidate, uint64_t word,
                           const void *blocks, size_t size);

// A bit for each kind of vector registers beyond those of every such processor.
// It is slow in a virtual machine.
uint8_t __hauberk_cpu_wide_vectors(void);

// Keeps the vector registers across a function that calls libc.
bool __hauberk_cpu_with_vectors(bool (*function)(uintptr_t),
                                uintptr_t argument);

// Returns the kernel's own result: a negated errno on failure.
long __hauberk_syscall(long number, long a, long b, long c, long d, long e,
                       long f);

#pragma GCC visibility pop

#include "arch_inline.h"

#endif
