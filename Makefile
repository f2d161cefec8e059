# `make` leaves a usable install tree in build/. See README.md for the other targets.

PREFIX ?= /usr/local
LLVM := /usr/lib/llvm-22
JOBS := $(shell nproc)
MAKEFLAGS += -j$(JOBS) --no-print-directory

BIN := build/bin
LIB := build/lib/hauberk
OBJ := build/obj
# `make V=1` shows the commands.
QUIET = $(if $(V),,@echo "  build $@";)

.PHONY: all native tools clean
all: native tools
native: $(LIB)/hauberk.so $(LIB)/libhauberk_rt.a $(LIB)/include/hauberk.h

include compiler/build.mk runtime/build.mk corpus/build.mk

tools:
	cargo build --release --locked
	install -D -C -t $(BIN) target/release/hauberk target/release/hauberk-cc
	ln -sf hauberk-cc $(BIN)/hauberk-c++

clean:
	rm -rf build target
