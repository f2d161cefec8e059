// Large objects are cleared page by page, or taken to be fresh. Either way no old byte stays, and
// a filter that kills for madvise or for asking about limits lets it happen.
// RUN: for flags in %if thorough %{ -O0 '-O2 -static' '-O2 -fhauberk=max' '-O2 -fno-pic -no-pie' %} -O2; do \
// RUN:   hauberk-c++ $flags %s -o %t && hauberk-c++ $flags -DOWN_NEW %s -o %t.own && %t.own new && \
// RUN:   for case in heap perturbed stack; do %t $case %if !qemu-user %{ filtered %} || exit 1; done || exit 1; done
// RUN: for library in libjemalloc.so.2 libtcmalloc_minimal.so.4; do \
// RUN:   preloaded "$library" %t heap 2>&1 | count 0 || exit 1; done
// RUN: env GLIBC_TUNABLES=glibc.malloc.tcache_max=4194304:glibc.malloc.mmap_threshold=131072 %t new
//
// Valgrind takes no offence at the reading.
// RUN: %if !qemu-user %{ hauberk-c++ -O2 -fhauberk=zero %s -o %t && valgrind -q --error-exitcode=1 %t new %}
//
// RUN: hauberk-c++ -O2 -fhauberk=none -DOWN_NEW %s -o %t
// RUN: for case in heap perturbed stack new; do not %t $case 2>&1 | grep isZero || exit 1; done

#include "testing.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <string_view>
#include <sys/prctl.h>
#include <sys/syscall.h>

constexpr size_t MiB = 1 << 20;

#ifdef OWN_NEW
// It hands out one of glibc's mappings again and again.
void *operator new(size_t) {
  static void *kept = malloc(8 * MiB);
  return kept;
}
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}
#endif

static char *opaque(void *block) { return OPAQUE(static_cast<char *>(block)); }

static bool isZero(void *block, size_t size) {
  const char *bytes = opaque(block);
  return !bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/// Leaves clean pages, full ones, and ones with a single byte at any place.
static char *stain(void *block, size_t size) {
  char *bytes = opaque(block);
  for (size_t at = size / 4; at < size; at += 2 * 4096 + 1)
    bytes[at] = 'A';
  memset(bytes + size / 2, 'A', size / 8);
  bytes[size - 1] = 'A';
  return opaque(bytes);
}

static void allocate(size_t size) {
  char *blocks[] = {opaque(malloc(size)), opaque(memalign(64, size)),
                    opaque(realloc(opaque(malloc(8)), size))};
  for (char *block : blocks) {
    EXPECT(isZero(block, size));
    free(stain(block, size));
  }
}

static void construct(size_t size) {
  char *block = new char[size];
  EXPECT(isZero(block, size));
  delete[] stain(block, size);
}

NOINLINE static void onStack(size_t size) {
  char fixed[MiB + 5];
  char *variable = static_cast<char *>(__builtin_alloca(size));
  EXPECT(isZero(fixed, sizeof fixed) && isZero(variable, size));
  stain(fixed, sizeof fixed);
  stain(variable, size);
}

static void forbid(unsigned call) {
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  sock_fprog program = {std::size(filter), filter};
  EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

int main(int argc, char **argv) {
  std::string_view chosen = argv[1];
  if (argc > 2)
    for (unsigned call : {SYS_madvise, SYS_prlimit64, SYS_getrlimit})
      forbid(call);
  if (chosen == "perturbed")
    mallopt(M_PERTURB, 'A');
  for (size_t size : {size_t{20001}, MiB + 123, 5 * MiB})
    for (int round = 0; round < 3; ++round) {
      if (chosen == "stack")
        onStack(OPAQUE(size));
      else
        construct(OPAQUE(size));
      if (chosen == "heap" || chosen == "perturbed")
        allocate(OPAQUE(size));
    }
  EXPECT(argc == 2 || !opaque(malloc(OPAQUE(SIZE_MAX / 2))));
}
