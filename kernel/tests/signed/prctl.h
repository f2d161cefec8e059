// SPDX-License-Identifier: GPL-2.0
// What the patches add to <linux/prctl.h>.
#pragma once

#include <sys/prctl.h>

enum { PR_SET_SYSCALL_SIG = 0x53534947, PR_GET_SYSCALL_SIG = 0x47534947 };
enum {
  PR_SYSCALL_SIG_OFF,
  PR_SYSCALL_SIG_KILL,
  PR_SYSCALL_SIG_KILL_QUIET,
  PR_SYSCALL_SIG_LOG
};
enum { KEY_SIZE = 16 };
