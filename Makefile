# `make` leaves a usable install tree in build/. See README.md for the other targets.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
JOBS := $(shell nproc)
MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(JOBS)) --no-print-directory
.DELETE_ON_ERROR:
.SECONDEXPANSION:

BIN := build/bin
LIB := build/lib/hauberk
OBJ := build/obj
# `make V=1` shows the commands.
QUIET = $(if $(V),,@echo "  build $@";)
# $(call shell-word,TEXT) quotes TEXT for the shell.
shell-word = '$(subst ','\'',$1)'

# A packager's targets only check for the tools. The others install what is missing.
PACKAGERS_GOALS := all native tools install dist clean build/%
TOOLCHAIN := $(if $(filter-out $(PACKAGERS_GOALS),$(MAKECMDGOALS)),set-up,check-tools)

.PHONY: all native tools check-tools set-up set-up-tests demo install dist deb clean
all: native tools
native: $(LIB)/hauberk.so build/passes.so $(LIB)/planner $(LIB)/include/hauberk.h

include scripts/flags.mk compiler/build.mk runtime/build.mk corpus/build.mk scripts/lint.mk
include corpus/cookies.mk kernel/build.mk planner/build.mk tests/build.mk

native: build/share/hauberk/sysroot
build/share/hauberk/sysroot:
	@mkdir -p $(@D) && ln -sfn ../../../share/hauberk/sysroot $@

check-tools:
	@scripts/check-tools $(LLVM)

set-up:
	@scripts/set-up build

set-up-tests: set-up
	@scripts/set-up test

# CMake takes `hauberk-` for a prefix, and looks for these LLVM tools.
tools: $(OBJ)/tools
$(OBJ)/tools: Cargo.toml Cargo.lock $(shell find abi crates -name fuzz -prune -o -print) $(FLAGS_USED)
	@scripts/check-tools --rust
	@$(CARGO) build --release --locked
	@install -D -C -t $(BIN) target/release/hauberk target/release/hauberk-cc
	@ln -sf hauberk-cc $(BIN)/hauberk-c++
	@for tool in llvm-ar llvm-ranlib llvm-strip; do ln -sf $(LLVM)/bin/$$tool $(BIN)/hauberk-$$tool; done
	@touch $@

# A second make sees the runtimes that the new packages make possible.
demo: set-up
	@$(MAKE) all
	@examples/demo

install: all
	@DESTDIR=$(call shell-word,$(DESTDIR)) scripts/install $(call shell-word,$(PREFIX)) $(call shell-word,$(LIBDIR))

dist: | $(TOOLCHAIN)
	@scripts/dist build

deb: set-up
	@scripts/need-packages debhelper dpkg-dev
	@rm -rf build/deb && cd build/deb/$$(scripts/dist build/deb --unpacked) && \
	  MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign --no-check-builddeps
	@mv build/deb/hauberk_*.deb build/ && rm -rf build/deb

clean:
	rm -rf build target
