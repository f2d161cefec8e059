// libffi writes results and arguments into slots, and makes code for closures.
// REQUIRES: glibc
// RUN: each-level runs %t %s -lffi
#include "handlers.h"

#include <ffi.h>

struct pair {
  long key;
  long (*run)(long);
};
static ffi_type pair_type = {
    .type = FFI_TYPE_STRUCT,
    .elements = (ffi_type *[]){&ffi_type_slong, &ffi_type_pointer, NULL}};

static long negate(long value) { return -value; }
static handler give_pointer(void) { return two; }
static struct pair give_pair(void) { return (struct pair){0, negate}; }

struct argument {
  long key;
  handler run;
};

static void on_call(ffi_cif *interface, void *result, void **arguments,
                    void *unused) {
  (void)interface, (void)unused;
  *(ffi_arg *)result =
      (*(handler *)arguments[0])(0) + ((struct argument *)arguments[1])->run(0);
}

int main(void) {
  ffi_cif interface;
  handler pointer;
  ffi_prep_cif(&interface, FFI_DEFAULT_ABI, 0, &ffi_type_pointer, NULL);
  ffi_call(&interface, FFI_FN(give_pointer), (void *)&pointer, NULL);
  EXPECT(pointer(0) == 2);

  struct pair pair;
  ffi_prep_cif(&interface, FFI_DEFAULT_ABI, 0, &pair_type, NULL);
  ffi_call(&interface, FFI_FN(give_pair), &pair, NULL);
  EXPECT(pair.run(1) == -1);

  static struct {
    int (*run)(handler, struct argument);
  } table;
  ffi_closure *closure =
      ffi_closure_alloc(sizeof *closure, (void **)&table.run);
  ffi_prep_cif(&interface, FFI_DEFAULT_ABI, 2, &ffi_type_sint,
               (ffi_type *[]){&ffi_type_pointer, &pair_type});
  ffi_prep_closure_loc(closure, &interface, OPAQUE(&on_call), NULL,
                       (void *)table.run);
  EXPECT(table.run(one, (struct argument){0, two}) == 3);
}
