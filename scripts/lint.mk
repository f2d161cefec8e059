# The linters. Every warning is an error.

# Every host has the oldest LLVM that we support, so its formatter and linter give one verdict everywhere.
LINT_VERSION := $(shell scripts/llvm --oldest)

# $(call sources,FIND-TESTS) lists the project's files that match.
sources = $(shell find .ci abi compiler corpus crates examples kernel planner runtime scripts tests -type f \( $1 \))
C_FILES := $(call sources,-name '*.c' -o -name '*.cpp')
HEADERS := $(call sources,-name '*.h')
TIDY_CONFIGS := .clang-tidy $(call sources,-name .clang-tidy)
SHELL_SCRIPTS = kernel/tests/lib.sh $(shell grep -lE '^\#!.*\b(ba)?sh\b' $(call sources,-perm -u+x -o -name '*.sh') share/hauberk/sysroot/files/*)

.PHONY: lint lint-rust lint-format lint-scripts
# The precompiled header would slow clang-tidy down, so all that needs Clang's headers is one unit here.
TIDY_UNITS := compiler/front-end $(filter %/llvm,$(PLUGIN_UNITS))
sources-compiler/front-end := $(CLANG_SOURCES)
lint: lint-format lint-scripts lint-rust $(patsubst %,build/tidy/%.ok,$(TIDY_UNITS) $(filter-out compiler/%,$(C_FILES)))

lint-format: set-up-tests
	@clang-format-$(LINT_VERSION) --dry-run --Werror $(C_FILES) $(HEADERS)

lint-scripts: set-up-tests
	@shellcheck $(SHELL_SCRIPTS)
	@build/venv/bin/ruff check --quiet --no-cache
	@build/venv/bin/ruff format --quiet --no-cache --check
	@build/venv/bin/mypy --strict --no-error-summary --cache-dir build/mypy $(wildcard scripts/*.py)

lint-rust: set-up-tests
	$(CARGO) fmt --check
	$(CARGO) clippy --release --locked --all-targets --quiet -- -D warnings

# A file in a processor's folder is read as code for that processor.
TIDY_ARCH = $(firstword $(filter $(KNOWN_ARCHS),$(subst /, ,$<)) $(HOST_ARCH))
TIDY_FLAGS = --target=$(TIDY_ARCH)-linux-gnu -Wall -Wextra -D_GNU_SOURCE -Iruntime/include -Itests/Inputs -Itests/pointers/Inputs -Itests/guards/Inputs \
	$(if $(filter %.cpp,$<),-std=c++20)
# It has one body 64 times, which the path analyser need not explore deeply in each.
build/tidy/tests/diversify/Inputs/many.%: TIDY_FLAGS += -Xclang -analyzer-config -Xclang max-nodes=10000
build/tidy/tests/returns/aarch64/sve.%: TIDY_FLAGS += -march=armv8.2-a+sve
build/tidy/tests/audit/%: TIDY_FLAGS += -Itests/audit/Inputs/$(TIDY_ARCH)
build/tidy/tests/cookies/%: TIDY_FLAGS += -Itests/cookies/Inputs
build/tidy/tests/jitter/%: TIDY_FLAGS += $(includes-$(TIDY_ARCH)) -Itests/jitter/Inputs
build/tidy/tests/run/%: TIDY_FLAGS += -Itests/run/Inputs
build/tidy/tests/run/ptrace/%: TIDY_FLAGS += -Itests/run/ptrace/Inputs
build/tidy/tests/zero/%: TIDY_FLAGS += -Itests/zero/Inputs
build/tidy/corpus/mixed/%: JNI = /usr/lib/jvm/default-java/include
build/tidy/corpus/mixed/%: TIDY_FLAGS += -fPIC -I$(JNI) -I$(JNI)/linux $(shell pkg-config --cflags gio-2.0 Qt5Widgets)
build/tidy/tests/models/% build/tidy/tests/zero/limits/% build/tidy/tests/pointers/compatible/%: \
	TIDY_FLAGS += $(patsubst -I%,-isystem%,$(shell pkg-config --cflags glib-2.0 apr-1 python3))
build/tidy/crates/sign/agent/%: TIDY_FLAGS += -Iabi
build/tidy/planner/%: TIDY_FLAGS = $(PLANNER_FLAGS)
build/tidy/runtime/%: TIDY_FLAGS = $(flags-$(TIDY_ARCH)$(if $(findstring /musl/,$<),-musl)) $(if $(filter runtime/zero/%,$<),-fhosted)

$(TIDY_UNITS:%=build/tidy/%.ok): build/tidy/%.ok: $$(sources-$$*) $(HEADERS) $(TIDY_CONFIGS) | set-up-tests
	@clang-tidy-$(LINT_VERSION) --quiet $< -- $(PLUGIN_FLAGS) $(call other-sources,$*)
	@mkdir -p $(@D) && touch $@

build/tidy/%.ok: % $(HEADERS) $(TIDY_CONFIGS) | set-up-tests
	@clang-tidy-$(LINT_VERSION) --quiet $< -- $(TIDY_FLAGS)
	@mkdir -p $(@D) && touch $@
