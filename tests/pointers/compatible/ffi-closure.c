// The code address of a closure of libffi's may be stored as data, and then called.
// REQUIRES: glibc
// RUN: for flags in -O0 -O2; do hauberk-cc $flags %s -lffi -o %t && %t || exit 1; done
#include "testing.h"

#include <ffi.h>

static void answer(ffi_cif *cif, void *result, void **arguments, void *data) {
  (void)cif, (void)arguments;
  *(ffi_arg *)result = *(int *)data;
}

int main(void) {
  union {
    void *data;
    int (*call)(void);
  } code, copy;
  ffi_cif cif;
  ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code.data);
  EXPECT(closure && ffi_prep_cif(&cif, FFI_DEFAULT_ABI, 0, &ffi_type_sint,
                                 NULL) == FFI_OK);
  int number = 7;
  EXPECT(ffi_prep_closure_loc(closure, &cif, answer, &number, code.data) ==
         FFI_OK);
  *(volatile long *)OPAQUE((void *)&copy) = (long)code.data;
  EXPECT(OPAQUE(&copy)->call() == 7);
}
