#include "sandbox.h"

#include "pointers/store.h"

// In a sandbox, reports go elsewhere. The fact is sealed, as the guards' own
// are, so that no write to memory can claim it.
enum { SANDBOX_FACT = 0x80 };
_Alignas(16) static const uint64_t block[2];

void __hauberk_expect_sandbox(void) {
  the_store()->sandbox_seal =
      __hauberk_cpu_seal(SANDBOX_FACT, block, sizeof block);
}

static bool is_sandbox_seal(uintptr_t seal) {
  return __hauberk_cpu_is_seal(seal, SANDBOX_FACT, block, sizeof block);
}

bool __hauberk_is_sandboxed(void) {
  const struct store *store = __hauberk_state.store;
  uint64_t seal = store ? store->sandbox_seal : 0;
  return seal && __hauberk_cpu_with_vectors(is_sandbox_seal, seal);
}

bool __hauberk_message_add_module(struct message *message, uintptr_t address) {
  struct module module;
  if (!__hauberk_find_module(address, &module) || !module.name)
    return false;
  __hauberk_message_add(message, "at ");
  __hauberk_message_add(message, module.name);
  __hauberk_message_add(message, "+0x");
  __hauberk_message_add_number(message, address - module.base, 16);
  return true;
}
