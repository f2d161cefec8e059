# The reports of `cookies`. They have their own copy of the code that prints, so that a program with
# no key gets none of the runtime's start-up, and needs neither AES nor an executable mapping.

COOKIE_SOURCES := cookies/report.c violation.c message.c locate.c maps.c destination.c delivery.c \
	log_file.c freeze.c $(ARCH_FOLDER)/syscall.c

$(ARCH_OBJ)/runtime/cookies.o: runtime/guards/guard.ld $(call annex-objects,cookies,$(COOKIE_SOURCES))
	$(join-runtime)
	@$(LLVM)/bin/llvm-objcopy --wildcard --keep-global-symbol='__hauberk_*_cookie' \
	  --keep-global-symbol=__hauberk_is_sandboxed --keep-global-symbol=__hauberk_message_add_module \
	  --keep-global-symbol=__hauberk_destination --keep-global-symbol=__hauberk_report_to \
	  --keep-global-symbol=__hauberk_lent_sites $@

$(ARCHIVE): $(ARCH_OBJ)/runtime/cookies.o
