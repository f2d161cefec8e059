# What the runtime has for arm64.

# Its C keeps the window out of memory, and takes no atomics from libgcc.
ARCH_FLAGS := -mbranch-protection=standard -mno-outline-atomics -ffixed-x27 -ffixed-x28
# Inside .text, the key page's alignment would also pad the start of that section.
RUNTIME_SECTION := .hauberk.runtime
guard-signals += $(addprefix $(ARCH_FOLDER)/guards/,frames.c seals.c signal_entry.S)
