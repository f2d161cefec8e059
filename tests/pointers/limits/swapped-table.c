// Limit: a pointer to a table is data, so it can be swapped for one to another
// true table of the same type.
// RUN: hauberk-cc -O2 -fhauberk=max -fhauberk-strict %s -o %t && diverted %t
#include "handlers.h"
#include "intruder.h"

const struct small for_guest = {1, one}, for_owner = {2, evil};
const struct small *guest = &for_guest, *owner = &for_owner;

int main(void) {
  corrupt('s', (void *)&guest, (void *)&owner);
  return guest->run(0);
}
