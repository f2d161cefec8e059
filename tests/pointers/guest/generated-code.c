// Code that is made at run time can be called in every kind of mapping, with no
// free descriptor, and after the main thread has gone. A corrupt pointer is
// stopped then too, and so is one into the key's page.
// REQUIRES: glibc
// RUN: hauberk-cc -O2 -I%root/abi/$PROCESSOR -D_GNU_SOURCE -pthread %s -lffi -o %t
// RUN: clang -O2 -D_GNU_SOURCE -pthread %s -lffi -o %t.plain
// RUN: for when in usual full %if !qemu-user %{ orphan %}; do \
// RUN:   %t $when kinds && stopped %t $when argument && diverted %t.plain $when argument || exit; \
// RUN: done
// RUN: stopped %t usual key
// The emulator crashes on a fatal signal once the main thread has gone.
// RUN: %t orphan kinds && not --crash %t orphan argument 2>&1 | grep '^hauberk: corrupt'
#include "handlers.h"
#include "intruder.h"
#include "key_page.h"

#ifdef __HAUBERK__
#include "layout.h"
#endif

#include <fcntl.h>
#include <ffi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE = 4096, ALL = PROT_READ | PROT_WRITE | PROT_EXEC, KINDS = 9 };
static const char identity[] = CODE_IDENTITY;
static void *kinds[KINDS];
static char when, what;
static pthread_t first_thread;

static void *filled(void *page) {
  EXPECT(page != MAP_FAILED);
  memcpy(page, identity, sizeof identity);
  __builtin___clear_cache(page, (char *)page + sizeof identity);
  return page;
}

static void *opened(void *page) {
  EXPECT(mprotect(page, PAGE, ALL) == 0);
  return filled(page);
}

static void *from_file(int file, int flags) {
  EXPECT(write(file, identity, sizeof identity) == sizeof identity);
  return mmap(NULL, PAGE, PROT_READ | PROT_EXEC, flags, file, 0);
}

static void echo(ffi_cif *type, void *result, void **arguments, void *unused) {
  (void)type, (void)unused;
  *(ffi_arg *)result = *(int *)arguments[0];
}

static void *closure(void) {
  static ffi_cif type;
  static ffi_type *parameters[] = {&ffi_type_sint};
  void *code = NULL;
  ffi_closure *writable = ffi_closure_alloc(sizeof *writable, &code);
  EXPECT(ffi_prep_cif(&type, FFI_DEFAULT_ABI, 1, &ffi_type_sint, parameters) ==
             FFI_OK &&
         ffi_prep_closure_loc(writable, &type, echo, NULL, code) == FFI_OK);
  return code;
}

static void generate(void) {
  static _Alignas(PAGE) char buffer[PAGE];
  void **next = kinds;
  *next++ = filled(mmap(NULL, PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  *next++ = filled(mmap(NULL, PAGE, ALL, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  *next++ = filled(
      mmap(NULL, PAGE, ALL, MAP_PRIVATE, open("/dev/zero", O_RDONLY), 0));
  *next++ = from_file(memfd_create("code", 0), MAP_SHARED);
  *next++ = from_file(open(".", O_TMPFILE | O_RDWR, 0700), MAP_SHARED);
  *next++ = from_file(open(".", O_TMPFILE | O_RDWR, 0700), MAP_PRIVATE);
  *next++ = opened(aligned_alloc(PAGE, PAGE));
  *next++ = opened(buffer);
  *next++ = closure();
}

NOINLINE int call(handler run) { return run(7); }

static void *work(void *unused) {
  static handler slot = one, other = evil;
  if (when == 'o')
    EXPECT(pthread_join(first_thread, NULL) == 0);
#ifdef __HAUBERK__
  if (what == 'e')
    call((handler)(key_anchor() + ROUTINE_FINISHED)); // a lone `ret`
#endif
  if (what == 'r') {
    corrupt('o', &slot, &other);
    call(slot);
  }
  for (int i = 0; i < KINDS; ++i)
    EXPECT(call((handler)kinds[i]) == 7);
  _exit(unused != NULL);
}

int main(int argc, char **argv) {
  EXPECT(argc == 3);
  when = argv[1][0], what = argv[2][1], first_thread = pthread_self();
  generate();
  if (when == 'f')
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
  if (when != 'o')
    work(NULL);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, work, NULL) == 0);
  pthread_exit(NULL);
}
