# The compilers' flags.

# The processor that Hauberk itself will run on.
HOST_ARCH := $(shell uname -m)

# What is compiled depends on this file, which holds the user's flags. `make install` takes them from
# there, so that it installs what was built.
FLAGS_USED := $(OBJ)/flags
USERS_FLAGS := CPPFLAGS CFLAGS CXXFLAGS LDFLAGS RUSTFLAGS
used-flags = $(patsubst $1=%,%,$(filter $1=%,$(file <$(FLAGS_USED))))
ifeq ($(MAKECMDGOALS),install)
$(foreach name,$(USERS_FLAGS),$(eval $(name) ?= $$(call used-flags,$(name))))
endif
# An LLVM in the environment is no folder: the kernel's build gives it another meaning.
find-llvm = $(shell scripts/llvm $(if $(filter install,$(MAKECMDGOALS)),,--newest))
LLVM := $(find-llvm)
# If set-up has yet to install LLVM, its version is not known before then.
ifeq ($(wildcard $(LLVM)/include/clang),)
LLVM = $(find-llvm)
endif
LLVM_VERSION = $(shell HAUBERK_LLVM=$(LLVM) scripts/llvm --version)
GCC_VERSION = $(shell gcc -dumpversion)
unexport LLVM
ifeq ($(origin LLVM),command line)
export HAUBERK_LLVM := $(LLVM)
endif

.PHONY: FORCE
$(FLAGS_USED): FORCE | $(TOOLCHAIN)
	@mkdir -p $(@D)
	@echo $(call shell-word,$(foreach name,LLVM $(USERS_FLAGS),$(addprefix $(name)=,$($(name))))) >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# `make test` sets DEVELOP, which makes warnings errors.
WERROR = $(if $(DEVELOP),-Werror)
WARNINGS = -Wall -Wextra $(WERROR)

# The plugin and the planner have the `baseline` protection, like the programs that they compile.
# Their asserts are on, unless CPPFLAGS has -DNDEBUG. The user's flags come last, and so win.
BRANCH_MARKS_x86_64 := -fcf-protection
BRANCH_MARKS_aarch64 := -mbranch-protection=standard
OWN_FORTIFY := $(if $(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CXXFLAGS)),,-D_FORTIFY_SOURCE=3)
OWN_CXXFLAGS := -O1 -fstack-protector-strong -fstack-clash-protection $(BRANCH_MARKS_$(HOST_ARCH)) $(OWN_FORTIFY) \
	$(CPPFLAGS) $(CXXFLAGS)
# RELRO must end at the largest page that the processor has.
PAGES_aarch64 := -Wl,-z,common-page-size=65536
OWN_LDFLAGS := -fuse-ld=lld -Wl,-z,relro,-z,now,-z,noexecstack $(PAGES_$(HOST_ARCH)) $(LDFLAGS)

# Cargo runs its own jobs.
RUST_FLAGS := $(strip $(RUSTFLAGS) $(addprefix -Clink-arg=,$(LDFLAGS)))
CARGO = MAKEFLAGS= HAUBERK_LLVM=$(LLVM) $(if $(RUST_FLAGS),RUSTFLAGS=$(call shell-word,$(RUST_FLAGS))) cargo
