// The check of a signal's context when its handler returns.
//
// The processor's guards/snapshot.h provides `struct snapshot`, and says of it:
//
//   SNAPSHOT_*         where some of the `registers` are
//   HOLDERS            a bit for each that may hold a return address
//   UNCHANGING_SIZE    how much must stay as it is, without SA_SIGINFO
//   address_in_holder  the place to which such a register would return
//   address_in_entry   the same for a register of the window
//   may_follow_call    whether some code can be a return address
//   keeps_our_keys     whether our protection keys stay closed
#ifndef HAUBERK_GUARDS_RETURNING_H
#define HAUBERK_GUARDS_RETURNING_H

#include "guards/signals.h"
#include "guards/snapshot.h"

// `may_edit` says which call of the handler has returned.
__attribute__((visibility("hidden"))) void
__hauberk_check_return(const struct snapshot *before,
                       const struct snapshot *after, uint64_t seal,
                       handler_word handler, bool may_edit);

#endif
