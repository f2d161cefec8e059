
# Hauberk's settings, which follow those of musl's configure script.

# Each source is compiled once: a static position-independent program needs such code anyway.
AOBJS = $(LOBJS)
# configure asks for small code, and drops the tables that an exception needs to leave qsort's callback.
CFLAGS = -O2 -fasynchronous-unwind-tables
obj/crt/%.o: CFLAGS += $(START_FLAGS)
ifdef HARDENED
# hauberk-cc gives a freestanding build no canary by itself.
CFLAGS += -fstack-protector-strong
LDFLAGS += -Wl,-z,relro,-z,now
# libc.so's own calls of these go to the program's guard.
LDFLAGS += -Wl,--export-dynamic-symbol=_setjmp,--export-dynamic-symbol=_longjmp
endif
