# The planner runs once for each command, so it is linked to start quickly.

PLANNER_FLAGS = -std=c++17 -fno-exceptions -isystem $(LLVM)/include $(WARNINGS) $(OWN_CXXFLAGS)
PLANNER_LIBRARIES = $(addprefix -lclang,Driver Options Frontend Lex Basic) \
	$(shell $(LLVM)/bin/llvm-config --link-static --libs option windowsdriver profiledata frontendopenmp) -lz

$(OBJ)/planner.o: planner/Planner.cpp planner/build.mk $(FLAGS_USED)
	$(QUIET)$(LLVM)/bin/clang++ $(PLANNER_FLAGS) -c $< -o $@

$(LIB)/planner: $(OBJ)/planner.o
	@mkdir -p $(@D)
	$(QUIET)$(LLVM)/bin/clang++ $(OWN_CXXFLAGS) $< -o $@ -s -static-libstdc++ -static-libgcc $(OWN_LDFLAGS) \
		-Wl,--gc-sections,-z,pack-relative-relocs -L$(LLVM)/lib $(PLANNER_LIBRARIES)
