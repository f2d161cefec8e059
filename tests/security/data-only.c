// Limit: data that decides a branch has no tag, unless the program signs it.
// RUN: hauberk-cc -O2 -fhauberk=max %s -o %t && diverted %t
// RUN: hauberk-cc -O2 -DSIGNED %s -o %t && CORRUPT=. stopped %t
#include "../pointers/Inputs/intruder.h"

#ifdef SIGNED
#include <hauberk.h>
#else
#define hauberk_sign(object) ((void)(object))
#define hauberk_check(object) (*(object))
#endif

long is_owner;

int main(void) {
  hauberk_sign(&is_owner);
  poke(&is_owner, 1);
  if (hauberk_check(&is_owner))
    marker();
  return 1;
}
