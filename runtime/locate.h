// Names a place in the code, for a report.
#ifndef HAUBERK_LOCATE_H
#define HAUBERK_LOCATE_H

#include "message.h"

// Adds "in FUNCTION at FILE+0xADDRESS", or as much of it as can be found.
// ADDRESS is what addr2line takes.
__attribute__((visibility("hidden"))) void
__hauberk_message_add_place(struct message *, uintptr_t address);

#endif
