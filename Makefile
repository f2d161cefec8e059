# `make` leaves a usable install tree in build/. See README.md for the other targets.

PREFIX ?= /usr/local
LLVM := /usr/lib/llvm-22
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

.PHONY: all native tools set-up set-up-tests demo test test-quick test-glibc test-ship security-table install deb clean
all: native tools
native: $(LIB)/hauberk.so $(LIB)/planner $(LIB)/libhauberk_rt.a $(LIB)/include/hauberk.h

include scripts/flags.mk compiler/build.mk runtime/build.mk runtime/guards/build.mk corpus/build.mk scripts/lint.mk
include runtime/cookies/build.mk corpus/cookies.mk kernel/build.mk planner/build.mk

set-up:
	@scripts/set-up build

set-up-tests: set-up
	@scripts/set-up test

# Cargo runs its own jobs. CMake takes `hauberk-` for a prefix, and looks for these LLVM tools.
tools: set-up
	@MAKEFLAGS= cargo build --release --locked
	@install -D -C -t $(BIN) target/release/hauberk target/release/hauberk-cc
	@ln -sf hauberk-cc $(BIN)/hauberk-c++
	@for tool in llvm-ar llvm-ranlib; do ln -sf $(LLVM)/bin/$$tool $(BIN)/hauberk-$$tool; done

demo: all
	@examples/demo

test: set-up-tests
	@$(MAKE) all
	@$(MAKE) lint
	@$(MAKE) test-quick

test-quick: all set-up-tests
	MAKEFLAGS= cargo test --release --locked --quiet
	MAKEFLAGS= $(LLVM)/bin/lit --succinct --no-progress-bar --verbose --show-unsupported tests

RELEASES ?= bookworm trixie sid experimental
test-glibc: all set-up-tests
	@for release in $(RELEASES); do scripts/test-glibc $$release tests/runtime tests/guards \
	  tests/pointers/guest tests/pointers/store || exit; done

test-ship: all
	@tests/ship/slow/debian-package
	@tests/ship/slow/from-clone

security-table: all set-up-tests
	@scripts/security_table.py --write

install: all
	@scripts/install $(call shell-word,$(DESTDIR)$(PREFIX))

deb: all
	@scripts/make-deb

clean:
	rm -rf build target
