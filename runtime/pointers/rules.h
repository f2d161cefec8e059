// What x86_64/pointers.S calls when its short way does not lead to an answer.
#ifndef HAUBERK_POINTERS_RULES_H
#define HAUBERK_POINTERS_RULES_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

bool __hauberk_is_valid(uint64_t value, uintptr_t slot, uint64_t site);
// For a value whose tag has the label `found`; 0 if it has no tag.
bool __hauberk_is_acceptable(uint64_t value, unsigned found, uint64_t site);
void __hauberk_lend_value(uint64_t value, uintptr_t unused, unsigned label);

#pragma GCC visibility pop

#endif
