# The runtime that is linked into hardened programs.
#
# It runs before libc is ready and after memory is corrupt, so it is freestanding. It leaves the
# vector registers alone, so that recover mode need not save them.

RUNTIME_FLAGS := -O2 -fPIC -fno-plt -fvisibility=hidden -ffreestanding -fno-stack-protector \
	-mgeneral-regs-only -mno-red-zone -fcf-protection=full -fasynchronous-unwind-tables \
	-fno-jump-tables -D_GNU_SOURCE -Iruntime -Wall -Wextra -Werror
RUNTIME_OPTIONS := runtime/require_execute_only.c
RUNTIME_SOURCES := $(filter-out $(RUNTIME_OPTIONS),$(wildcard runtime/*.c runtime/pointers/*.c runtime/x86_64/*.[cS]))

$(OBJ)/runtime/%.o: runtime/% runtime/build.mk | set-up
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@

# One object, so that any use brings in the start-up code and the note, and the code is contiguous.
$(OBJ)/runtime/hauberk.o: runtime/runtime.ld $(RUNTIME_SOURCES:%=$(OBJ)/%.o)
	$(QUIET)$(LLVM)/bin/ld.lld -r -T $^ -o $@

$(LIB)/libhauberk_rt.a: $(OBJ)/runtime/hauberk.o $(RUNTIME_OPTIONS:%=$(OBJ)/%.o)
	@mkdir -p $(@D)
	$(QUIET)rm -f $@.new && $(LLVM)/bin/llvm-ar rcsD $@.new $^ && mv $@.new $@

$(LIB)/include/hauberk.h: runtime/include/hauberk.h
	$(QUIET)install -D -m 644 $< $@

-include $(RUNTIME_SOURCES:%=$(OBJ)/%.d)
