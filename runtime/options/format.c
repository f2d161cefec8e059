// Each object that needs the runtime refers to the symbol for its version, so
// that a link with the runtime of another version fails, and names the object.

#include "layout.h"

const char __hauberk_format __asm__(FORMAT_SYMBOL) = KEY_PAGE_VERSION;
