// Shows its callback where its own return address is.
#include "testing.h"

void library(void (*callback)(void *volatile *)) {
  callback(return_slot());
  opaque_call();
}
