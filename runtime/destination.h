// Where reports go (docs/reports.md). It is chosen once, at start-up, and kept
// in read-only memory. No descriptor is kept: daemons close and reuse them.
#ifndef HAUBERK_DESTINATION_H
#define HAUBERK_DESTINATION_H

#include "abi/reports.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct file_identity {
  uint64_t device, inode;
};

struct destination {
  enum { NOT_CHOSEN, TO_STDERR, TO_DESCRIPTOR, TO_FILE, TO_SYSLOG } kind;
  // The user's descriptor, or else standard error, which takes the reports that
  // cannot be delivered. `opened` is what it stood for at start-up.
  int descriptor;
  struct file_identity opened;
  char program[32];
  // Of the file or the socket. It is absolute.
  char path[LONGEST_PATH];
};

// For a start before libc's constructor has set `environ`.
extern char **__hauberk_early_environment;

// Goes by HAUBERK_REPORT, and else by this module's -fhauberk-report.
void __hauberk_choose_by_environment(struct destination *);
// Takes the process's choice, or this module's flag if it has made none.
void __hauberk_inherit_destination(struct destination *,
                                   const struct destination *of_process);

// This module's choice.
const struct destination *__hauberk_destination(void);

// Returns a descriptor at whose end `size` more bytes fit, or a negative error:
// ELOOP for a symbolic link that another user could have made, and EPERM for a
// file that may be another's.
long __hauberk_open_log(const char *path, size_t size);

// All zeros for a descriptor that is closed.
struct file_identity __hauberk_identify(int descriptor);

#pragma GCC visibility pop

#endif
