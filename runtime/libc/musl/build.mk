# What the guards have for musl, which has no contexts. And the annex that it needs for RELRO.

GUARDS := start signals signal-stacks longjmp cleanup
guard-signals += $(LIBC_FOLDER)/own_handlers.c
guard-longjmp += $(LIBC_FOLDER)/saved_mask.c $(LIBC_FOLDER)/$(ARCH)/setjmp.S
guard-cleanup += $(LIBC_FOLDER)/cleanup.c

$(ARCH_OBJ)/runtime/relro.o: runtime/guards/guard.ld $(call annex-objects,relro,$(LIBC_FOLDER)/relro.c)
	$(join-runtime)
$(ARCHIVE): $(ARCH_OBJ)/runtime/relro.o
