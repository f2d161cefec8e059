# The plugin, which both clang and lld load.

PLUGIN_FLAGS = -std=c++17 -fPIC -fno-exceptions -fvisibility-inlines-hidden -I. -Icompiler \
	-isystem $(LLVM)/include --embed-dir=. --embed-dir=$(OBJ) -Wno-c23-extensions \
	$(WARNINGS) -Wno-unused-parameter $(OWN_CXXFLAGS)
PLUGIN_SOURCES := $(sort $(shell find compiler -name '*.cpp'))

# Reading LLVM's headers is most of the work, so the files of a folder are compiled as one unit.
# Those that use Clang's namespace make a second unit, since many of its names are LLVM's too.
CLANG_SOURCES := $(shell grep -l 'using namespace clang' $(PLUGIN_SOURCES))
unit-of = $(dir $1)$(if $(filter $1,$(CLANG_SOURCES)),clang,llvm)
$(foreach file,$(PLUGIN_SOURCES),$(eval sources-$(call unit-of,$(file)) += $(file)))
PLUGIN_UNITS := $(sort $(foreach file,$(PLUGIN_SOURCES),$(call unit-of,$(file))))
# $(call other-sources,UNIT) are the flags that put the rest of a unit in front of its first file.
other-sources = $(addprefix -include ,$(wordlist 2,99,$(sources-$1)))

PRECOMPILED := $(OBJ)/compiler/Precompiled.pch
$(PRECOMPILED): compiler/Precompiled.h compiler/build.mk $(FLAGS_USED)
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ $(PLUGIN_FLAGS) -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
		-MD -MP -x c++-header $< -o $@

# A folder's own time shows that a file has come or gone.
$(PLUGIN_UNITS:%=$(OBJ)/%.o): $(OBJ)/%.o: $$(sources-$$*) $$(dir $$*) $(PRECOMPILED)
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ $(PLUGIN_FLAGS) -include-pch $(PRECOMPILED) $(call other-sources,$*) \
		-MMD -MP -c $< -o $@

# `opt` cannot load Clang's library, since both define the option -pgo-cold-func-opt. So the passes
# are also linked without the front end, for tests.
LIBCLANG = $(wildcard $(LLVM)/lib/libclang-cpp.so.$(LLVM_VERSION).*)
build/passes.so: private LIBCLANG :=
$(LIB)/hauberk.so: $(filter %/clang.o,$(PLUGIN_UNITS:%=$(OBJ)/%.o))
$(LIB)/hauberk.so build/passes.so: compiler/exports.map $(filter %/llvm.o,$(PLUGIN_UNITS:%=$(OBJ)/%.o))
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ -shared $(OWN_CXXFLAGS) $(OWN_LDFLAGS) -Wl,-z,defs,-z,nodelete \
		-Wl,--version-script=$^ -L$(LLVM)/lib -lLLVM $(LIBCLANG) -o $@

-include $(PLUGIN_UNITS:%=$(OBJ)/%.d) $(PRECOMPILED:.pch=.d)
