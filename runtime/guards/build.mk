# The guards: one object for each, in each of the two forms that guard.h explains.

guard-start += guards/start.c guards/waivers.c
guard-signals += guards/handlers.c guards/returning.c guards/threads.c
guard-signal-stacks += guards/signal_stacks.c
guard-longjmp += guards/longjmp.c
guard-setcontext += guards/setcontext.c

$(ARCH_OBJ)/runtime/interposed/%.o: private OBJECT_FLAGS := $(RUNTIME_FLAGS)
$(ARCH_OBJ)/runtime/interposed/%.o: runtime/% $(RUNTIME_RULES)
	$(compile-runtime) -DINTERPOSED

GUARD_OBJECTS := $(GUARDS:%=$(ARCH_LIB)/interposed/%.o) $(GUARDS:%=$(ARCH_LIB)/wrapped/%.o)
$(GUARD_OBJECTS): runtime/guards/guard.ld
	$(join-runtime)
$(foreach name,$(GUARDS), \
	$(eval $(ARCH_LIB)/interposed/$(name).o: $(call annex-objects,$(name),$(guard-$(name):%=interposed/%))) \
	$(eval $(ARCH_LIB)/wrapped/$(name).o: $(call annex-objects,$(name),$(guard-$(name)))))

native: $(GUARD_OBJECTS)

# A library takes this guard only if it jumps.
$(ARCHIVE): $(filter %/wrapped/longjmp.o,$(GUARD_OBJECTS))
