# `make bench-study`, which runs the experiments of docs/study.md and rewrites its results.

.PHONY: bench-study
bench-study: export PATH := $(CURDIR)/$(BIN):$(PATH)
bench-study: all
	@$(call need,corpus/study/openssl-speed.toml) valgrind
	@$(CARGO) build --release --locked --example study
	@corpus/study/run build/study $(ONLY)
	@target/release/examples/study build/study docs/study.md
