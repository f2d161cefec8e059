# The runtime that is linked into hardened programs.
#
# It runs before libc is ready and after memory is corrupt, so it is freestanding. It leaves the
# vector registers alone, so that recover mode need not save them.

RUNTIME_FLAGS := -O2 -fPIC -fno-plt -fvisibility=hidden -ffreestanding -fno-stack-protector \
	-mgeneral-regs-only -mno-red-zone -fcf-protection=full -fasynchronous-unwind-tables \
	-fno-jump-tables -D_GNU_SOURCE -I. -Iruntime -Wall -Wextra -Werror
RUNTIME_OPTIONS := $(wildcard runtime/options/*.c)
RUNTIME_SOURCES := $(wildcard runtime/*.c runtime/pointers/*.c runtime/x86_64/*.[cS])

$(OBJ)/runtime/%.o: runtime/% runtime/build.mk | set-up
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang $(RUNTIME_FLAGS) -MMD -MP -c $< -o $@

# One object, so that any use brings in the start-up code and the note, and the code is contiguous.
$(OBJ)/runtime/hauberk.o: runtime/runtime.ld $(RUNTIME_SOURCES:%=$(OBJ)/%.o)
	$(QUIET)$(LLVM)/bin/ld.lld -r -T $^ -o $@

# The heap's jitter calls libc, so it is a member of its own. That puts it outside the runtime's
# code, among the program's, and it is hardened like that. Strict rules leave its copies alone.
# With a type graph, it would make any module pass for one that has `pointers`.
HEAP_JITTER := runtime/jitter/heap.c
HEAP_JITTER_FLAGS := $(filter-out -ffreestanding -fno-stack-protector -mgeneral-regs-only,$(RUNTIME_FLAGS)) \
	-fno-builtin -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 \
	-fplugin=$(LIB)/hauberk.so -fpass-plugin=$(LIB)/hauberk.so \
	-mllvm -hauberk-protections=baseline,returns,pointers,jitter,zero,cookies,diversify -mllvm -hauberk-strict \
	-mllvm -hauberk-type-graph=false
$(OBJ)/$(HEAP_JITTER).o: private RUNTIME_FLAGS := $(HEAP_JITTER_FLAGS)
# The linker mixes its functions with the program's. Their bytes are the same in every copy.
$(OBJ)/$(HEAP_JITTER).o: export HAUBERK_PLUGIN_SEED := 0
$(OBJ)/$(HEAP_JITTER).o: $(wildcard runtime/jitter/*.h) $(LIB)/hauberk.so

# The plugin carries the routines of `zero`. With no builtins, they call just what they name.
ZERO_ROUTINES := $(OBJ)/runtime/zero/heap.bc
$(ZERO_ROUTINES): runtime/zero/heap.c $(wildcard runtime/zero/*.h) runtime/glibc.h runtime/linkage.h abi/zero.h runtime/build.mk | set-up
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang -O2 -fPIC -fno-builtin -fasynchronous-unwind-tables -D_GNU_SOURCE -I. -Iruntime \
		-Wall -Wextra -Werror -emit-llvm -c $< -o $@
$(OBJ)/compiler/zero/llvm.o build/tidy/compiler/zero/llvm.ok: $(ZERO_ROUTINES)

$(LIB)/libhauberk_rt.a: $(OBJ)/runtime/hauberk.o $(RUNTIME_OPTIONS:%=$(OBJ)/%.o) $(OBJ)/$(HEAP_JITTER).o
	@mkdir -p $(@D)
	$(QUIET)rm -f $@.new && $(LLVM)/bin/llvm-ar rcsD $@.new $^ && mv $@.new $@

$(LIB)/include/hauberk.h: runtime/include/hauberk.h
	$(QUIET)install -D -m 644 $< $@

-include $(RUNTIME_SOURCES:%=$(OBJ)/%.d) $(RUNTIME_OPTIONS:%=$(OBJ)/%.d)
