# The runtime that is linked into hardened programs. rules.mk builds it for one processor and C
# library, and is read once for each pair.
#
# It runs before libc is ready and after memory is corrupt, so it is freestanding. It leaves the
# vector registers alone, so that recover mode need not save them.

# Each C library, and what follows the processor's name in the folder of its runtime.
LIBCS := glibc musl
suffix-musl := -musl

# The host's runtime is always built, and another processor's if clang finds its libc's headers.
KNOWN_ARCHS := $(patsubst runtime/arch/%/build.mk,%,$(wildcard runtime/arch/*/build.mk))
has-headers = $(and $(wildcard /usr/$1-linux-gnu/include/stdlib.h /usr/include/$1-linux-gnu/bits), \
	$(shell $(LLVM)/bin/clang --target=$1-linux-gnu -include signal.h -E -x c /dev/null >/dev/null 2>&1 && echo yes))
RUNTIMES := $(sort $(HOST_ARCH) $(foreach arch,$(filter-out $(HOST_ARCH),$(KNOWN_ARCHS)), \
	$(if $(call has-headers,$(arch)),$(arch))))

# The user's flags come first. Those that would put calls or another frame into this code, or split it, are undone.
USERS_CFLAGS := $(foreach flag,$(CPPFLAGS) $(CFLAGS),$(if $(findstring _FORTIFY_SOURCE,$(flag)),,$(flag))) \
	-fno-lto -fno-function-sections -fno-data-sections -fno-sanitize=all -fomit-frame-pointer -ftrivial-auto-var-init=uninitialized
# These among them are meant for the host's processor only.
HOSTS_OWN_FLAGS := -m% -fcf-protection%

# Compiles with the target's own OBJECT_FLAGS.
compile-runtime = $(QUIET)mkdir -p $(@D) && $(LLVM)/bin/clang $(OBJECT_FLAGS) -MMD -MP -c $< -o $@
# Joins objects into one, by the linker script before them.
join-runtime = $(QUIET)mkdir -p $(@D) && $(LLVM)/bin/ld.lld -r -T $^ -o $@
# $(call annex-objects,NAME,SOURCES): what is linked apart from the runtime has a note of its own.
annex-objects = $(patsubst %,$(ARCH_OBJ)/runtime/%.o,$2) $(ARCH_OBJ)/notes/$1.o

$(foreach ARCH,$(RUNTIMES),$(foreach C_LIBRARY,$(LIBCS),$(eval include runtime/rules.mk)))

$(LIB)/include/hauberk.h: runtime/include/hauberk.h
	$(QUIET)install -D -m 644 $< $@

-include $(shell find $(RUNTIMES:%=$(OBJ)/%*) -name '*.d' 2>/dev/null)
