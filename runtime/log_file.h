// Opens a log for a process that may have more rights than the owners of the
// folders on its path.
#ifndef HAUBERK_LOG_FILE_H
#define HAUBERK_LOG_FILE_H

#include <stddef.h>

// Returns a descriptor at whose end `size` more bytes fit, or a negative error:
// ELOOP for a symbolic link that another user could have made, and EPERM for a
// file that may be another's.
__attribute__((visibility("hidden"))) long __hauberk_open_log(const char *path,
                                                              size_t size);

#endif
