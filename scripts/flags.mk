# The compilers' flags. Those of the user come last, so that they win.

# `make test` sets DEVELOP, which makes warnings errors.
WERROR = $(if $(DEVELOP),-Werror)
WARNINGS = -Wall -Wextra $(WERROR)

# The plugin and the planner have the `baseline` protection, like the programs that they compile.
# Their asserts are on, unless CPPFLAGS has -DNDEBUG.
OWN_FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CXXFLAGS)),,-D_FORTIFY_SOURCE=2)
OWN_CXXFLAGS := -O1 -fstack-protector-strong -fstack-clash-protection -fcf-protection $(OWN_FORTIFY) \
	$(CPPFLAGS) $(CXXFLAGS)
OWN_LDFLAGS := -fuse-ld=lld -Wl,-z,relro,-z,now,-z,noexecstack $(LDFLAGS)

# What is compiled depends on this file, which changes when the user's flags do.
FLAGS_USED := $(OBJ)/flags
$(FLAGS_USED): FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(call shell-word,$(LLVM) $(CPPFLAGS) $(CFLAGS) $(OWN_CXXFLAGS) $(OWN_LDFLAGS)) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi
.PHONY: FORCE
