# The tiers of tests. See docs/design.md.

.PHONY: test test-quick test-rust test-lit test-program test-thorough test-glibc test-hosts test-ship security-table
.PHONY: test-arm64-host test-debian
.PHONY: test-arm64 test-arm64-quick test-arm64-once

# The time that `make test` may take from a fresh clone, on two cores, once its packages are there.
TEST_MINUTES := 12

test: export DEVELOP := 1
test: set-up-tests
	@start=$$(date +%s) && $(MAKE) all lint && $(MAKE) test-quick && \
	  seconds=$$(($$(date +%s) - start)) && echo "make test took $$seconds s." && \
	  if [ $$seconds -gt $$(($(TEST_MINUTES) * 60)) ]; then \
	    echo "That is over its $(TEST_MINUTES) minutes. See docs/design.md, \"Keeping the tests quick\"."; fi

test-quick: test-rust test-program
	@$(MAKE) test-lit
	@$(MAKE) test-musl-quick
	@$(MAKE) test-arm64-quick

# These crates sign and check the system calls of an x86-64 host.
UNTESTED_ON_aarch64 := $(addprefix --exclude=hauberk-,launch sign trace)
test-rust: all set-up-tests
	$(CARGO) test --release --locked --quiet --workspace $(UNTESTED_ON_$(HOST_ARCH))

test-program: all set-up-tests
	@$(call need,corpus/lua.toml)
	$(CORPUS_RUNNER) --match='^lua/(scripts|bytecode)$$' corpus/lua.toml

test-lit: all set-up-tests
	scripts/run-lit tests

test-thorough: all set-up-tests
	THOROUGH=1 scripts/run-lit tests

# $(call arm64-lit,WHAT-TO-DO-WITHOUT) runs lit tests under the emulator. On arm64 itself, test-lit has run them.
arm64-lit = $(if $(filter aarch64,$(shell uname -m)),@:,PROCESSOR=aarch64 WITHOUT='$1 $(WITHOUT)' scripts/run-lit)
# These meet each protection.
QUICK_ARM64_TESTS := $(addprefix tests/,returns/stopped/window.c returns/stopped/exception.cpp \
	returns/compatible/signals.c pointers/stopped/held.c pointers/stopped/vtables.cpp pointers/aarch64/tagged.c \
	cookies/stopped/buffers.c jitter/stack/frame-pointer.c zero/shapes/each-round.c diversify/same-results.test \
	guards/jumps/longjmp.c guards/signals/context.c)
# These depend on the form of the key, or on what only the newer processor has.
KEYS_TESTS = $(filter-out tests/sysroot/%,$(shell grep -rlE '(REQUIRES:.*|%if !?)\b(pauth|sve|bti)\b' tests/*/ --exclude-dir=Inputs))

test-arm64-quick: all set-up-tests
	$(call arm64-lit) $(QUICK_ARM64_TESTS)
	$(call arm64-lit,pauth) $(QUICK_ARM64_TESTS)

test-arm64-once: all set-up-tests
	$(call arm64-lit) --order=lexical --num-shards=2 --run-shard=1 tests
	$(call arm64-lit,pauth) --order=lexical --num-shards=2 --run-shard=2 tests
	$(call arm64-lit) $(KEYS_TESTS)
	$(call arm64-lit,pauth) $(KEYS_TESTS)

test-arm64: all set-up-tests
	$(call arm64-lit) tests
	$(call arm64-lit,pauth) tests

.PHONY: test-musl test-musl-quick
QUICK_MUSL_TESTS := $(addprefix tests/,returns/stopped/window.c pointers/stopped/held.c zero/shapes/realloc-tail.c \
	jitter/heap/contract.c guards/jumps/longjmp.c guards/jumps/cleanup.c guards/signals/context.c)
MUSL_TESTS := $(addprefix tests/,runtime guards returns pointers zero cookies jitter)

test-musl-quick: all set-up-tests
	LIBC=musl scripts/run-lit $(QUICK_MUSL_TESTS)

test-musl: all set-up-tests
	THOROUGH=1 scripts/run-lit tests/musl
	LIBC=musl scripts/run-lit $(MUSL_TESTS)
	LIBC=musl LINK=static scripts/run-lit $(MUSL_TESTS)

RELEASES ?= bookworm trixie sid experimental
test-glibc: all set-up-tests
	@for release in $(RELEASES); do scripts/test-glibc $$release tests/runtime tests/guards \
	  tests/pointers/guest tests/pointers/store || exit; done

SYSROOT_ARCH = $(or $(PROCESSOR),$(HOST_ARCH))
BUILD_SYSROOT = $(BIN)/hauberk sysroot --target $(SYSROOT_ARCH)-linux-musl -o build/sysroot-$(SYSROOT_ARCH)
.PHONY: sysroots test-sysroot
sysroots: all set-up-tests
	$(BUILD_SYSROOT)
	$(BUILD_SYSROOT)-plain --plain

test-sysroot: sysroots
	PROCESSOR=$(SYSROOT_ARCH) scripts/run-lit tests/sysroot

# Of Debian's releases, only this one has a glibc that can turn on a shadow stack.
SHADOW_STACK_RELEASE ?= experimental
.PHONY: test-shadow-stack
test-shadow-stack: all set-up-tests
	@scripts/test-glibc $(SHADOW_STACK_RELEASE) tests/shadow-stack

# Experimental is no whole system.
test-debian:
	@for release in $(filter-out experimental,$(RELEASES)); do tests/ship/slow/fresh-debian $$release || exit; done

LINUXES ?= 6.1 6.12
HOST_TESTS ?= $(addprefix tests/run/,new-code.c process-one.c service.c key.c)
test-hosts: all set-up-tests
	@for linux in $(LINUXES); do LINUX=$$linux scripts/test-hosts $(HOST_TESTS) || exit; done

.PHONY: test-arm64-guest
test-arm64-guest: all set-up-tests
	@scripts/set-up kernel-arm64
	@tests/guest/run $(PAGES)

test-ship: all
	@tests/ship/slow/debian-package
	@tests/ship/slow/from-clone

test-arm64-host: set-up-tests
	@tests/ship/slow/arm64-host

write-table = scripts/security_table.py --write --sysroots build/sysroot-$1 build/sysroot-$1-plain
security-table: all set-up-tests
	@$(MAKE) sysroots PROCESSOR=x86_64 && $(call write-table,x86_64)
	@$(MAKE) sysroots PROCESSOR=aarch64 && PROCESSOR=aarch64 scripts/on-arm64 $(call write-table,aarch64)
