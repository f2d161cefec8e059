# The runtime for the processor ARCH and for C_LIBRARY. These variables change with each pair, so no recipe may use them.

ARCH_FOLDER := arch/$(ARCH)
LIBC_FOLDER := libc/$(C_LIBRARY)
RUNTIME := $(ARCH)$(suffix-$(C_LIBRARY))
ARCH_OBJ := $(OBJ)/$(RUNTIME)
ARCH_LIB := $(LIB)/$(RUNTIME)
ARCHIVE := $(ARCH_LIB)/libhauberk_rt.a
# The next two files set ARCH_FLAGS, may name a section for the code, list the GUARDS, and add sources to each guard-NAME.
ARCH_FLAGS :=
RUNTIME_SECTION :=
$(foreach name,$(filter guard-%,$(.VARIABLES)),$(eval $(name) :=))
include runtime/$(ARCH_FOLDER)/build.mk runtime/$(LIBC_FOLDER)/build.mk

RUNTIME_INCLUDES := -I. -Iruntime $(addprefix -Iruntime/,$(ARCH_FOLDER) $(LIBC_FOLDER) $(LIBC_FOLDER)/$(ARCH))
# glibc's headers serve musl too: see its libc_facts.h.
ROUTINE_FLAGS := --target=$(ARCH)-linux-gnu -O2 -fPIC -fasynchronous-unwind-tables -D_GNU_SOURCE \
	$(RUNTIME_INCLUDES) $(WARNINGS)
RUNTIME_FLAGS := $(filter-out $(if $(filter $(HOST_ARCH),$(ARCH)),,$(HOSTS_OWN_FLAGS)),$(USERS_CFLAGS)) $(ROUTINE_FLAGS) \
	-fno-plt -fvisibility=hidden -ffreestanding -fno-stack-protector -mgeneral-regs-only -fno-jump-tables $(ARCH_FLAGS)
# For the linter.
includes-$(RUNTIME) := $(RUNTIME_INCLUDES)
flags-$(RUNTIME) := $(RUNTIME_FLAGS)

RUNTIME_OPTIONS := $(wildcard runtime/options/*.c)
RUNTIME_SOURCES := $(wildcard runtime/*.c runtime/pointers/*.c runtime/$(ARCH_FOLDER)/*.[cS])
RUNTIME_RULES := runtime/build.mk runtime/rules.mk runtime/$(ARCH_FOLDER)/build.mk $(FLAGS_USED)

.PRECIOUS: $(ARCH_OBJ)/notes/%.o
# Or make would take a list of dependencies for a program, and link it from a note.
$(ARCH_OBJ)/notes/%.d: ;
$(ARCH_OBJ)/notes/%.o: private OBJECT_FLAGS := $(RUNTIME_FLAGS)
$(ARCH_OBJ)/notes/%.o: runtime/guards/note.S $(RUNTIME_RULES)
	$(compile-runtime) -DANNEX_NAME='"$*"'

$(ARCH_OBJ)/runtime/%.o: private OBJECT_FLAGS := $(RUNTIME_FLAGS)
$(ARCH_OBJ)/runtime/%.o: runtime/% $(RUNTIME_RULES)
	$(compile-runtime)

# Each hardened module has a copy of the runtime, most of which runs only at start-up or for a report.
RARELY_RUN := anchor delivery destination key_page locate log_file maps message module module_set \
	start violation $(addprefix $(ARCH_FOLDER)/,cpu hidden_key key_form tripwire) $(addprefix pointers/,constructors graph open_types sharing sweep)
$(RARELY_RUN:%=$(ARCH_OBJ)/runtime/%.c.o): private OBJECT_FLAGS := $(RUNTIME_FLAGS) -Os

# One object, so that any use brings in the start-up code and the note, and the code is contiguous.
$(ARCH_OBJ)/runtime/hauberk.o: private SECTION := $(RUNTIME_SECTION)
$(ARCH_OBJ)/runtime/hauberk.o: runtime/runtime.ld $(RUNTIME_SOURCES:%=$(ARCH_OBJ)/%.o)
	$(join-runtime)$(if $(SECTION), && $(LLVM)/bin/llvm-objcopy --rename-section .text.hauberk=$(SECTION) $@)

# The heap's jitter calls libc, so it is a member of its own. That puts it outside the runtime's
# code, among the program's, and it is hardened like that. Strict rules leave its copies alone.
# With a type graph, it would make any module pass for one that has `pointers`.
HEAP_JITTER := $(ARCH_OBJ)/runtime/jitter/heap.c.o
$(HEAP_JITTER): private OBJECT_FLAGS := \
	$(filter-out -ffreestanding -fno-stack-protector -mgeneral-regs-only -ffixed-%,$(RUNTIME_FLAGS)) \
	-fno-builtin -fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 \
	-fplugin=$(LIB)/hauberk.so -fpass-plugin=$(LIB)/hauberk.so \
	-mllvm -hauberk-protections=baseline,returns,pointers,jitter,zero,cookies,diversify -mllvm -hauberk-strict \
	-mllvm -hauberk-type-graph=false
# The linker mixes its functions with the program's. Their bytes are the same in every copy.
$(HEAP_JITTER): export HAUBERK_PLUGIN_SEED := 0
$(HEAP_JITTER): $(LIB)/hauberk.so

# The plugin carries the routines of `zero`. With no builtins, they call just what they name. They are
# compiled with each program that needs them, and take its flags.
ZERO_ROUTINES := $(ARCH_OBJ)/runtime/zero/heap.bc
$(ZERO_ROUTINES): private OBJECT_FLAGS := $(ROUTINE_FLAGS) -fno-builtin -emit-llvm
$(ZERO_ROUTINES): runtime/zero/heap.c $(RUNTIME_RULES)
	$(compile-runtime)
$(OBJ)/compiler/zero/llvm.o build/tidy/compiler/zero/llvm.ok: $(ZERO_ROUTINES)

$(ARCHIVE): $(ARCH_OBJ)/runtime/hauberk.o $(RUNTIME_OPTIONS:%=$(ARCH_OBJ)/%.o) $(HEAP_JITTER)
	@mkdir -p $(@D)
	$(QUIET)rm -f $@.new && $(LLVM)/bin/llvm-ar rcsD $@.new $^ && mv $@.new $@

native: $(ARCHIVE)

include runtime/guards/build.mk runtime/cookies/build.mk
