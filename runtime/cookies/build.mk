# The reports of `cookies`. They have their own copy of the code that prints, so that a program with
# no key gets none of the runtime's start-up, and needs neither AES nor an executable mapping.

COOKIE_SOURCES := $(addprefix runtime/,cookies/report.c violation.c message.c locate.c maps.c \
	destination.c delivery.c log_file.c freeze.c x86_64/syscall.c)

$(OBJ)/runtime/cookies.o: runtime/guards/guard.ld $(COOKIE_SOURCES:%=$(OBJ)/%.o) \
    $(OBJ)/guards/wrapped/x86_64/note.S.o
	$(QUIET)$(LLVM)/bin/ld.lld -r -T $^ -o $@
	@$(LLVM)/bin/llvm-objcopy --wildcard --keep-global-symbol='__hauberk_*_cookie' \
	  --keep-global-symbol=__hauberk_is_sandboxed --keep-global-symbol=__hauberk_message_add_module \
	  --keep-global-symbol=__hauberk_destination --keep-global-symbol=__hauberk_report_to $@

$(LIB)/libhauberk_rt.a: $(OBJ)/runtime/cookies.o

-include $(OBJ)/runtime/cookies/report.c.d
