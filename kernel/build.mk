# The kernel's series and its guest tests. See docs/kernel.md.

ARCHES := x86_64 arm64

.PHONY: test-kernel
all: build/share/hauberk/kernel

build/share/hauberk/kernel:
	@mkdir -p $(@D) && ln -sfn ../../../kernel $@

test-kernel: all
	@for arch in $(ARCHES); do scripts/set-up kernel-$$arch || exit; done
	@$(BIN)/hauberk kernel test $(ARCHES:%=--arch=%) \
	  $(call option,load-seconds,$(LOAD_SECONDS)) $(ONLY)

# No person signs the patches off, or stands for them in MAINTAINERS.
PATCHES := $(wildcard kernel/*/patches/*/*.patch)
lint: $(PATCHES:%=build/checkpatch/%.ok)

build/checkpatch/%.ok: % | all set-up-tests
	@source=$$($(BIN)/hauberk kernel source) && (cd "$$source" && \
	  scripts/checkpatch.pl --quiet --no-signoff --ignore=FILE_PATH_CHANGES -) < $<
	@mkdir -p $(@D) && touch $@

build/tidy/kernel/%: TIDY_FLAGS += -Ikernel/tests
