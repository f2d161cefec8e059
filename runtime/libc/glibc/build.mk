# What the guards have for glibc.

GUARDS := start signals signal-stacks longjmp setcontext cleanup
guard-signals += $(LIBC_FOLDER)/own_handlers.c
guard-longjmp += $(LIBC_FOLDER)/$(ARCH)/setjmp.S
guard-setcontext += $(LIBC_FOLDER)/$(ARCH)/getcontext.S
guard-cleanup += $(LIBC_FOLDER)/cleanup.c $(LIBC_FOLDER)/$(ARCH)/cleanup.S
