# The plugin, which both clang and lld load.

PLUGIN_FLAGS := -std=c++17 -O1 -fPIC -fno-exceptions -fvisibility-inlines-hidden -DNDEBUG \
	-I. -Icompiler -isystem $(LLVM)/include -Wall -Wextra -Wno-unused-parameter -Werror
PLUGIN_FLAGS += --embed-dir=. --embed-dir=$(OBJ) -Wno-c23-extensions
PLUGIN_SOURCES := $(wildcard compiler/*.cpp compiler/*/*.cpp compiler/*/*/*.cpp)

$(OBJ)/compiler/%.o: compiler/% compiler/build.mk | set-up
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ $(PLUGIN_FLAGS) -MMD -MP -c $< -o $@

$(LIB)/hauberk.so: compiler/exports.map $(PLUGIN_SOURCES:%=$(OBJ)/%.o)
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ -shared -fuse-ld=lld -Wl,-z,defs,-z,nodelete \
		-Wl,--version-script=$^ -L$(LLVM)/lib -lLLVM $(wildcard $(LLVM)/lib/libclang-cpp.so.22*) -o $@

-include $(PLUGIN_SOURCES:%=$(OBJ)/%.d)
