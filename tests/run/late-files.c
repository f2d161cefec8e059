// A file that is loaded or executed later is signed if it is included, and is
// else named in the report.
// REQUIRES: namespaces
// RUN: rm -rf %t && mkdir -p %t/plugins && cd %t
// RUN: clang -shared -fPIC -DPLUGIN %s -o plugins/late.so && clang %s -o host
// RUN: clang -static -DPLUGIN %s -o static
// RUN: diverted ./host plugins/late.so
// RUN: refused getppid hauberk run -- ./host plugins/late.so | grep -F 'at %t/plugins/late.so+0x'
// RUN: diverted hauberk run --include plugins/late.so -- ./host plugins/late.so
// RUN: diverted hauberk run --include plugins -- env ./host plugins/late.so
// RUN: refused '.*' hauberk run -- env ./static | grep -F 'at %t/static+0x'
// RUN: diverted hauberk run --include static -- env ./static

// One of the system's libraries with sites of its own needs no option.
// RUN: diverted hauberk run -- ./host libgomp.so.1

// The loader mode finds an included library by its name.
// RUN: diverted hauberk run --mode loader --include plugins -- ./host late.so
// RUN: refused '.*' hauberk run --mode loader -- env true | grep 'at .*/ld-linux'

// A file that has changed is signed afresh.
// RUN: clang -shared -fPIC -DPLUGIN -DCALL=SYS_getuid %s -o new.so && cat new.so >plugins/late.so
// RUN: diverted hauberk run --include plugins -- ./host plugins/late.so
// RUN: refused getuid hauberk run --include plugins --deny getuid -- ./host plugins/late.so
#include "testing.h"

#include <dlfcn.h>
#include <sys/syscall.h>

#ifdef PLUGIN
#ifndef CALL
#define CALL SYS_getppid
#endif

void act(void) {
  long result = CALL;
  __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
  EXPECT(result >= 0);
}

int main(void) { act(), marker(); }
#else
static void nap(void *unused) { (void)unused, usleep(20 * 1000); }

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  void *library = dlopen(argv[1], RTLD_NOW);
  EXPECT(library);
  void (*act)(void) = dlsym(library, "act");
  void (*parallel)(void (*)(void *), void *, unsigned, unsigned) =
      dlsym(library, "GOMP_parallel");
  if (act)
    act();
  else
    parallel(nap, NULL, 4, 0);
  marker();
}
#endif
