# What the guards have for glibc. And the annex for libstdc++'s assertions.

GUARDS := start signals signal-stacks longjmp setcontext cleanup
guard-signals += $(LIBC_FOLDER)/own_handlers.c
guard-longjmp += $(LIBC_FOLDER)/$(ARCH)/setjmp.S
guard-setcontext += $(LIBC_FOLDER)/$(ARCH)/getcontext.S
guard-cleanup += $(LIBC_FOLDER)/cleanup.c $(LIBC_FOLDER)/$(ARCH)/cleanup.S

$(ARCH_OBJ)/runtime/assertions.o: runtime/guards/guard.ld $(call annex-objects,assertions,$(LIBC_FOLDER)/assertions.c)
	$(join-runtime)
$(ARCHIVE): $(ARCH_OBJ)/runtime/assertions.o
