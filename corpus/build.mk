# The slow tier on real programs, and the benchmarks. See docs/corpus.md.

PROGRAMS := $(sort $(basename $(notdir $(wildcard corpus/*.toml))))
# Those that have something to measure.
LOADED_PROGRAMS = $(basename $(notdir $(shell grep -lxF '[[workload]]' corpus/*.toml)))
CORPUS_RUNNER := target/release/hauberk-corpus

# $(call option,NAME,VALUE) is nothing where VALUE is empty.
option = $(if $2,--$1=$(call shell-word,$2))
# $(call select,PARTS) is those that ONLY names, or else all.
select = $(if $(filter-out $1,$(ONLY)),$(error ONLY takes some of: $1),$(or $(ONLY),$1))
# $(call need,SUITES) installs the Debian packages that they need.
need = packages=$$($(CORPUS_RUNNER) --needs $1) && scripts/need-packages $$packages

# Those whose recipes are ready for a cross build.
CROSS_PROGRAMS := lua zlib sqlite yaml-cpp redis nginx
CORPUS_IS_CROSS = $(filter-out $(shell uname -m),$(PROCESSOR))
# arm64 computes a long double with libgcc's helpers, which are not hardened.
CORPUS_FLAGS = $(if $(CORPUS_IS_CROSS),--target=$(PROCESSOR)-linux-gnu -fuse-ld=lld -shared-libgcc )$(FLAGS)
# Those whose recipes are ready for a sysroot.
SYSROOT_PROGRAMS := lua nginx redis sqlite yaml-cpp
CORPUS_SYSROOT = $(if $(filter sysroot,$(LIBC)),build/sysroot-$(HOST_ARCH))
CORPUS_SUITES = $(patsubst corpus/torture.toml,torture, $(patsubst %,corpus/%.toml,$(call select, \
  $(if $(CORPUS_SYSROOT),$(SYSROOT_PROGRAMS),$(if $(CORPUS_IS_CROSS),$(CROSS_PROGRAMS),$(PROGRAMS)) torture))))
# What builds programs for arm64, and runs them.
ARM64_PACKAGES = libc6-dev-arm64-cross libstdc++-$(GCC_VERSION)-dev-arm64-cross qemu-user

.PHONY: test-corpus bench bench-table bench-calibration
# The recipes for signed calls use `hauberk run`.
test-corpus bench bench-calibration: export PATH := $(CURDIR)/$(BIN):$(PATH)

test-corpus: all $(if $(filter sysroot,$(LIBC)),sysroots)
	$(if $(filter-out glibc sysroot,$(LIBC)),$(error LIBC takes glibc or sysroot))
	$(if $(and $(CORPUS_SYSROOT),$(CORPUS_IS_CROSS)),$(error LIBC=sysroot takes no other PROCESSOR))
	$(if $(filter-out aarch64,$(CORPUS_IS_CROSS)),$(error PROCESSOR takes aarch64, or this machine's))
	@$(call need,$(CORPUS_SUITES)) $(if $(CORPUS_IS_CROSS),$(ARM64_PACKAGES))
	@$(if $(CORPUS_IS_CROSS),scripts/on-arm64) $(CORPUS_RUNNER) \
	  $(call option,flags,$(CORPUS_FLAGS)) $(call option,levels,$(LEVELS)) \
	  $(call option,match,$(MATCH)) $(call option,linker,$(LINKER)) $(CORPUS_SUITES) \
	  $(if $(CORPUS_SYSROOT),--sysroots $(CORPUS_SYSROOT) $(CORPUS_SYSROOT)-plain)

SERVERS := apache lighttpd memcached nginx redis
# The programs of the geometric mean.
AVERAGED := bzip2 leveldb lua openssl protobuf sqlite yaml-cpp zlib
# The parts that run their variants together, and whose results make one table.
TABLE_PARTS := $(SERVERS) $(AVERAGED) lua-pgo cpython compile-lua compile-nginx
BENCH_RESULTS := build/bench
bench-results = $(patsubst %,$(BENCH_RESULTS)/%.json,$1)

# For each part of `make bench`: its recipe, the seconds that it measures, and its options.
BENCH_PARTS = $(if $(subst table,,$(or $(ONLY),all)),$(call select,call call-kinds jitter moves \
  $(sort $(LOADED_PROGRAMS)) lua-pgo signed-calls signed-start compile-lua compile-nginx driver),$(TABLE_PARTS))
bench-recipe = $(firstword $(wildcard corpus/$1.toml corpus/*/$1.toml))
bench-seconds = $(or $(SECONDS),$(bench-seconds-$1),40)
bench-seconds-call := 10
bench-seconds-call-kinds := 15
bench-seconds-jitter := 20
bench-seconds-lua := 100
bench-seconds-lua-pgo := 60
bench-seconds-sqlite := 70
bench-seconds-cpython := 150
bench-seconds-nginx := 180
bench-seconds-driver := 10
bench-seconds-signed := 180
bench-seconds-signed-calls := 20
bench-seconds-signed-start := 10
bench-compare := plain,peers,light,default,max
bench-compare-call := plain,default,returns,stack-protector-all,safe-stack
# These recipes have no flags for Clang CFI.
$(foreach part,cpython openssl protobuf,$(eval bench-compare-$(part) := plain,light,default,max))
# Clang cannot link SafeStack with CFI across modules.
bench-compare-apache := plain,clang-cfi,light,default,max
$(foreach part,$(SERVERS),$(eval bench-options-$(part) := --variant=run=-fhauberk=default))
bench-compare-lua-pgo := plain,peers,default
bench-compare-moves := plain,default
bench-options-lua-pgo := --layout=native
bench-compare-call-kinds := plain,default,returns,pointers,clang-cfi
bench-compare-jitter := plain,default,jitter,max
bench-compare-compile-lua := plain,default
bench-compare-compile-nginx := plain,default
bench-compare-driver := plain,default
bench-options-driver := --metric=wall
$(foreach part,signed signed-calls signed-start, \
  $(eval bench-compare-$(part) := plain) \
  $(eval bench-options-$(part) := --variant=allow-list=-DALLOW_LIST --variant=signed=-DSIGNED))
bench-options-signed-start += --metric=wall
# These time the compiler or Debian's programs, which no variant links.
$(foreach part,signed signed-calls signed-start compile-lua compile-nginx driver, \
  $(eval bench-options-$(part) += --layout=native))
$(foreach part,$(TABLE_PARTS),$(eval bench-options-$(part) += --together))

define bench-part
@$(BIN)/hauberk bench --recipe=$(call bench-recipe,$1) --time=$(call bench-seconds,$1) \
  $(call option,compare,$(or $(COMPARE),$(bench-compare-$1),$(bench-compare))) \
  $(call option,flags,$(FLAGS)) --save=$(call bench-results,$1) $(bench-options-$1) $(OPTIONS) && echo

endef

cost-table = $(if $1,@scripts/cost_table.py --mean='$(AVERAGED)' $1)

# The parts are lines of one rule, so that `make -j` never runs two at once.
bench: all
	@$(call need,$(foreach part,$(BENCH_PARTS),$(call bench-recipe,$(part)))) \
	  libclang-rt-$(LLVM_VERSION)-dev lld-$(LLVM_VERSION)
	@mkdir -p $(BENCH_RESULTS)
	$(foreach part,$(BENCH_PARTS),$(call bench-part,$(part)))
	$(call cost-table,$(call bench-results,$(filter $(BENCH_PARTS),$(TABLE_PARTS))))
	$(if $(ONLY)$(COMPARE),,@$(MAKE) bench-cookies && $(MAKE) bench-diversify)

# The table again, of each part's latest result.
bench-table:
	$(or $(call cost-table,$(wildcard $(call bench-results,$(TABLE_PARTS)))),$(error run make bench first))

bench-calibration: all
	@scripts/need-packages jq
	@corpus/calibration/run

# The hardened sysroot's variant has the flags of `make test-corpus`, which change no code, and so shares its builds.
define bench-sysroot-part
@$(BIN)/hauberk bench --recipe=corpus/$1.toml --time=$(call bench-seconds,$1) --together --layout=native \
  --compare=plain,default --variant=plain-sysroot=--sysroot=build/sysroot-$(HOST_ARCH)-plain \
  --variant='sysroot=-fhauberk-verify --sysroot=build/sysroot-$(HOST_ARCH)' $(call option,flags,$(FLAGS)) \
  $(if $(filter nginx,$1),--workload=static-page) --save=$(call bench-results,sysroot-$1) $(OPTIONS) && echo

endef

.PHONY: bench-sysroot
bench-sysroot: PARTS = $(call select,$(SYSROOT_PROGRAMS))
bench-sysroot: sysroots
	@$(call need,$(patsubst %,corpus/%.toml,$(PARTS)))
	@mkdir -p $(BENCH_RESULTS)
	$(foreach part,$(PARTS),$(call bench-sysroot-part,$(part)))
	@scripts/cost_table.py --sysroots $(call bench-results,$(addprefix sysroot-,$(PARTS)))

.PHONY: bench-arm64
bench-arm64: ARM64_RECIPES = $(patsubst %,corpus/%.toml,$(call select,$(CROSS_PROGRAMS)))
bench-arm64: all
	@$(call need,$(ARM64_RECIPES)) $(ARM64_PACKAGES) libclang-rt-$(LLVM_VERSION)-dev
	@$(CARGO) build --release --locked --example emulated
	@scripts/on-arm64 target/release/examples/emulated --results=build/bench-arm64 \
	  $(call option,columns,$(COUNT)) $(ARM64_RECIPES)

include corpus/diversified/build.mk
include corpus/zero/build.mk
include corpus/study/build.mk

.PHONY: test-walkthrough
test-walkthrough: export PATH := $(CURDIR)/$(BIN):$(PATH)
test-walkthrough: all
	@scripts/set-up kernel-x86_64
	@$(CORPUS_RUNNER) corpus/walkthrough/nginx.toml
