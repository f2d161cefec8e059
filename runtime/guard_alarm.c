// What happens when a guard's check fails.

#include "guards/guard.h"
#include "options.h"
#include "violation.h"

void __hauberk_guard_alarm(const char *what, const char *guard,
                           uintptr_t next) {
  bool recover = __hauberk_guards_recover;
  if (recover && !__hauberk_is_first_hit(next - 1))
    return;
  struct message message;
  __hauberk_describe(&message, what, next);
  __hauberk_message_add(&message, "; if the program changes it on purpose, "
                                  "link with -fno-hauberk-guard=");
  __hauberk_message_add(&message, guard);
  if (!recover)
    __hauberk_abort(&message);
  __hauberk_message_add(&message, REPORT_GOING_ON);
  __hauberk_message_deliver(&message, false);
}
