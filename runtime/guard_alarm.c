// What happens when a guard's check fails.

#include "guards/guard.h"
#include "locate.h"
#include "options.h"
#include "violation.h"

void __hauberk_guard_alarm(const char *what, const char *guard,
                           uintptr_t next) {
  bool recover = __hauberk_guards_recover;
  if (recover && !__hauberk_is_first_hit(next - 1))
    return;
  struct message message;
  __hauberk_message_start(&message);
  __hauberk_message_add(&message, "corrupt ");
  __hauberk_message_add(&message, what);
  __hauberk_message_add(&message, " ");
  __hauberk_message_add_place(&message, next - 1);
  __hauberk_message_add(&message, "; if the program changes it on purpose, "
                                  "link with -fno-hauberk-guard=");
  __hauberk_message_add(&message, guard);
  if (!recover)
    __hauberk_abort(&message);
  __hauberk_message_add(&message, "; going on in recover mode");
  __hauberk_message_deliver(&message, false);
}
