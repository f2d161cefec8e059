# The tiers of tests. See docs/design.md.

.PHONY: test test-quick test-rust test-lit test-program test-thorough test-glibc test-hosts test-ship security-table
.PHONY: test-arm64-host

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

RELEASES ?= bookworm trixie sid experimental
test-glibc: all set-up-tests
	@for release in $(RELEASES); do scripts/test-glibc $$release tests/runtime tests/guards \
	  tests/pointers/guest tests/pointers/store || exit; done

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

security-table: all set-up-tests
	@scripts/security_table.py --write
