// Names by which the driver, the plugin, the runtime and the tools find each
// other.
#ifndef HAUBERK_ABI_NAMES_H
#define HAUBERK_ABI_NAMES_H

#define RUNTIME_PREFIX "__hauberk_"
#define FAIL_COOKIE_SYMBOL "__hauberk_fail_cookie"
#define RECOVER_COOKIE_SYMBOL "__hauberk_recover_cookie"
// An object with tables for `pointers` has it, even if it has no function.
#define WITH_POINTERS_SYMBOL "__hauberk_with_pointers"
// How a symbol starts that bitcode of any format has if it needs the runtime.
#define LINK_GUARD_PREFIX "__hauberk_link_with_hauberk_cc"

// A reference to one of these chooses that option of runtime/options.h.
#define EXECUTE_ONLY_SYMBOL "__hauberk_require_execute_only"
#define UNDUMPABLE_SYMBOL "__hauberk_undumpable"
#define WITH_RECOVER_SYMBOL "__hauberk_with_recover"

#define SEED_VARIABLE "HAUBERK_PLUGIN_SEED"

#endif
