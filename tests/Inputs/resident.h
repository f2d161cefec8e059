// How much memory the process has now, and has had at most.
#ifndef RESIDENT_H
#define RESIDENT_H

#include "testing.h"

#include <string.h>

enum { MIB = 1 << 20 };

static inline long status_bytes(const char *field) {
  FILE *file = fopen("/proc/self/status", "r");
  EXPECT(file);
  long kib = -1;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strncmp(line, field, strlen(field)) == 0)
      kib = strtol(line + strlen(field), NULL, 10);
  fclose(file);
  EXPECT(kib >= 0);
  return kib * 1024;
}

static inline long resident_bytes(void) { return status_bytes("RssAnon:"); }

// An emulator's own memory does not count.
static long emulators_bytes;
__attribute__((constructor)) static void measure_emulator(void) {
  emulators_bytes = getenv("QEMU_CPU") ? status_bytes("VmHWM:") : 0;
}

static inline long peak_bytes(void) {
  return status_bytes("VmHWM:") - emulators_bytes;
}

#endif
