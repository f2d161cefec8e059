// Which types unhardened code of this process can write (docs/open-types.md).
#ifndef HAUBERK_POINTERS_OPEN_TYPES_H
#define HAUBERK_POINTERS_OPEN_TYPES_H

#include <stdbool.h>
#include <stdint.h>

__attribute__((visibility("hidden"))) bool __hauberk_is_open(uint32_t node);

#endif
