// A pointer in a spill slot is held even if one path stores it from xzr.
// RUN: hauberk-cc -O2 -c %s -o %t.o && hauberk audit --require pointers %t.o

int more(void);

void call_last(void (*given)(void)) {
  void (*last)(void) = 0;
  while (more()) {
    if (more()) {
      more();
      last = given;
    }
    __asm__ volatile("" ::
                         : "x19", "x20", "x21", "x22", "x23", "x24", "x25",
                           "x26");
  }
  if (last)
    last();
}
