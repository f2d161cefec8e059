// After start-up, pointers need no system call but those of malloc. A violation
// is still reported, though with no function's name, as that takes a file.
// REQUIRES: !qemu-user
// RUN: hauberk-c++ -O2 %s -o %t && %t && %t threads
// RUN: hauberk-c++ -O2 -static %s -o %t.static && %t.static
// RUN: stopped %t corrupt | grep 'pointer .*at .*sandbox.cpp.tmp+0x'
// RUN: hauberk-c++ -O2 -g -fhauberk-recover %s -o %t && diverted %t corrupt
// RUN: llvm-symbolizer -e %t $(%t corrupt 2>&1 | sed -n 's/.*+\(0x[0-9a-f]*\).*/\1/p') | grep -x 'through.*'
// RUN: clang++ -O2 %s -o %t.plain && diverted %t.plain corrupt
#include "allow.h"
#include "handlers.h"
#include "intruder.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdexcept>
#include <thread>

constexpr size_t Count = 1 << 19, Page = 4096;

NOINLINE static bool isSet(handler Cookie) { return Cookie; }

static int byKey(const void *A, const void *B) {
  return int(static_cast<const small *>(B)->key -
             static_cast<const small *>(A)->key);
}

static void fillTheStore() {
  auto *All = static_cast<small *>(malloc(Count * sizeof(small)));
  for (size_t I = 0; I < Count; ++I)
    All[I] = {long(I), I % 2 ? two : one};
  All = static_cast<small *>(realloc(All, 4 * Count * sizeof(small)));
  memmove(All + 1, All, Count * sizeof(small));
  qsort(All + 1, 40, sizeof(small), byKey);
  EXPECT(through(&All[1].run) == 2 && through(&All[Count].run) == 2);
  free(All);
}

int main(int Words, char **Word) {
  char How = Word[Words - 1][0];
  auto *Code = static_cast<char *>(mmap(nullptr, Page,
                                        PROT_READ | PROT_WRITE | PROT_EXEC,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  *Code = '\xc3'; // ret
  void *Absolute = nullptr;
  __asm__(ASM_IMPORT("abs") : "=r"(Absolute));
  std::runtime_error Error("text");
  if (How == 't')
    std::thread([] {}).join();
  EXPECT(mallopt(M_MMAP_THRESHOLD, 1 << 17));

  static handler Slot = one, Other = evil;
  if (How == 'c') {
    const int Report[] = {SYS_write,  SYS_rt_sigprocmask, SYS_rt_sigaction,
                          SYS_getpid, SYS_gettid,         SYS_tgkill};
    allow_only(BY_PRCTL, Report, sizeof Report / sizeof *Report);
    corrupt('o', &Slot, &Other);
    return through(&Slot);
  }
  allow_only(BY_RAW_CALL, nullptr, 0);
  fillTheStore();
  fillTheStore();
  reinterpret_cast<void (*)()>(OPAQUE(Code))();
  EXPECT(reinterpret_cast<handler>(Absolute)(-1) == 1);
  EXPECT(isSet(reinterpret_cast<handler>(&Error)));
  EXPECT(*OPAQUE(static_cast<std::exception *>(&Error))->what() == 't');
  volatile handler Shared = two;
  EXPECT(Shared(0) == 2 && munmap(Code, Page) == 0);
  _exit(0);
}
