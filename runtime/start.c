// Gives this module the process's key. Whether that has happened is recorded
// only in the key page itself, so no write to memory can undo or repeat it.

#include "start.h"

#include "key_page.h"
#include "lent_sites.h"
#include "message.h"
#include "options.h"
#include "pointers/globals.h"
#include "pointers/moves.h"
#include "pointers/store.h"
#include "state.h"
#include "system.h"

#include <stdatomic.h>
#include <sys/prctl.h>

// Another module's constructor may have started threads that call into this
// one.
static atomic_flag starting = ATOMIC_FLAG_INIT;

// Then only root can open /proc/self/mem, attach a debugger or get a core file.
static void forbid_dumps(void) {
  long result = SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 0);
  if (result < 0)
    __hauberk_refuse("/proc/self/mem cannot be closed; allow prctl in the "
                     "sandbox, or build with -fno-hauberk-undumpable",
                     result);
}

static void attach(bool early) {
  if (!__hauberk_is_dumpable)
    forbid_dumps();
  uintptr_t anchor = __hauberk_find_anchor(early);
  if (!anchor)
    anchor = __hauberk_create_key_page(__hauberk_may_call_libc(early));
  if (!__hauberk_allows_readable_key)
    __hauberk_refuse_readable_key(anchor);
  __hauberk_state.page_size = find_page_size();
  __hauberk_state.own_code = (struct code_range){0, INTPTR_MAX};
  __hauberk_attach_store(anchor);
  __hauberk_attach_key_page(anchor);
}

// Only the first module asks the processor, since a virtual machine takes
// microseconds over each question.
static void learn_abilities(uintptr_t anchor) {
  const struct abilities *known = __hauberk_known_abilities(anchor);
  if (known) {
    __hauberk_state.abilities = *known;
    return;
  }
  __hauberk_state.abilities.wide_vectors = __hauberk_cpu_wide_vectors();
  __hauberk_try_retagging();
}

static void start(bool early) {
  signal_set blocked = block_all_signals();
  while (atomic_flag_test_and_set(&starting))
    SYSCALL(SYS_sched_yield);
  bool first = !__hauberk_cpu_anchor(__hauberk_key_page);
  if (first)
    attach(early);
  else if (!early)
    __hauberk_protect_key_page();
  // An early start may have come before the last relocations.
  if (first || !early)
    __hauberk_sign_globals();
  if (!early) {
    uintptr_t anchor = __hauberk_cpu_anchor(__hauberk_key_page);
    learn_abilities(anchor);
    __hauberk_list_modules(anchor);
    __hauberk_meet_allocator();
    settle_lent_sites();
    __hauberk_state.started = true;
    __hauberk_freeze(&__hauberk_state);
  }
  atomic_flag_clear(&starting);
  set_blocked_signals(blocked);
}

void __hauberk_start(void) {
  if (!__hauberk_state.started)
    start(false);
}

void __hauberk_start_before_constructors(void) {
  ask_for_lent_sites();
  start(true);
}
