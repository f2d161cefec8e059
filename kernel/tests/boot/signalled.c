// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

int main(void) { return raise(SIGTERM); }
