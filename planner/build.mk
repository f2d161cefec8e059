# The planner runs once for each command, so it is linked to start quickly.

PLANNER_FLAGS = -std=c++17 -fno-exceptions -isystem $(LLVM)/include $(WARNINGS) $(OWN_CXXFLAGS)
# The linker takes what clang's driver needs, which differs between releases.
PLANNER_STATIC = -static-libstdc++ -static-libgcc $(sort $(wildcard $(LLVM)/lib/libclang[A-Z]*.a)) \
	$(shell $(LLVM)/bin/llvm-config --link-static --libs option windowsdriver profiledata $(addprefix frontend,driver hlsl openmp)) \
	-Wl,--as-needed -lz -lzstd
# Some distributions have no static libraries of clang.
PLANNER_LIBRARIES = $(if $(wildcard $(LLVM)/lib/libclangDriver.a),$(PLANNER_STATIC),-lLLVM $(LIBCLANG) -Wl,-rpath,$(LLVM)/lib)

$(OBJ)/planner.o: planner/Planner.cpp planner/build.mk $(FLAGS_USED)
	$(QUIET)$(LLVM)/bin/clang++ $(PLANNER_FLAGS) -c $< -o $@

$(LIB)/planner: $(OBJ)/planner.o
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ $(OWN_CXXFLAGS) $< -o $@ -s $(OWN_LDFLAGS) \
		-Wl,--gc-sections,-z,pack-relative-relocs -L$(LLVM)/lib $(PLANNER_LIBRARIES)
