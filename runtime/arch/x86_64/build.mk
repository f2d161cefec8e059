# What the runtime has for x86-64.

ARCH_FLAGS := -mno-red-zone -fcf-protection=full
guard-signals += $(addprefix $(ARCH_FOLDER)/guards/,frames.c seals.c signal_entry.S)
guard-signal-stacks += guards/stack_memory.c
