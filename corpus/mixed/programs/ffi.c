// Debian's libffi writes function pointers into results and arguments, and
// makes functions at run time.
#include <assert.h>
#include <ffi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static int increment(int value) { return value + 1; }
static long triple(long value) { return value * 3; }
static double halve(double value) { return value / 2; }

static void prepare(ffi_cif *cif, ffi_type *result, unsigned count,
                    ffi_type **arguments) {
  ffi_status status =
      ffi_prep_cif(cif, FFI_DEFAULT_ABI, count, result, arguments);
  assert(status == FFI_OK);
}

typedef int (*Step)(int);
static Step choose(void) { return increment; }

static void call_for_pointer(void) {
  ffi_cif cif;
  prepare(&cif, &ffi_type_pointer, 0, NULL);
  Step result;
  ffi_call(&cif, FFI_FN(choose), (void *)&result, NULL);
  printf("result: %d\n", result(1));
}

// A small record travels in registers, and a large one on the stack.
struct small {
  long (*step)(long);
  long value;
};
struct large {
  long (*step)(long);
  long values[2];
};
static struct small shrink(struct large it) {
  return (struct small){it.step, it.step(it.values[0] + it.values[1])};
}

static void call_with_records(void) {
  ffi_type small = {
      .type = FFI_TYPE_STRUCT,
      .elements = (ffi_type *[]){&ffi_type_pointer, &ffi_type_slong, NULL}};
  ffi_type large = {.type = FFI_TYPE_STRUCT,
                    .elements =
                        (ffi_type *[]){&ffi_type_pointer, &ffi_type_slong,
                                       &ffi_type_slong, NULL}};
  ffi_type *types[] = {&large};
  ffi_cif cif;
  prepare(&cif, &small, 1, types);
  struct large argument = {triple, {2, 3}};
  struct small result;
  ffi_call(&cif, FFI_FN(shrink), &result, (void *[]){&argument});
  printf("records: %ld\n", result.step(result.value));
}

// A function of two pointers, as a binding for a scripting language makes it.
typedef void Handler(ffi_cif *, void *result, void **arguments, void *data);
struct binding {
  ffi_cif cif;
  ffi_closure *closure;
  void *code;
};

static void bind(struct binding *it, ffi_type *result, Handler *handler,
                 void *data) {
  static ffi_type *types[] = {&ffi_type_pointer, &ffi_type_pointer};
  prepare(&it->cif, result, 2, types);
  it->closure = ffi_closure_alloc(sizeof *it->closure, &it->code);
  ffi_status status =
      ffi_prep_closure_loc(it->closure, &it->cif, handler, data, it->code);
  assert(status == FFI_OK);
}

static void compare(ffi_cif *cif [[maybe_unused]], void *result,
                    void **arguments, void *sign) {
  *(ffi_sarg *)result =
      (ffi_sarg)(**(int **)arguments[0] - **(int **)arguments[1]) *
      *(int *)sign;
}

static void *sort_by_closures(void *unused [[maybe_unused]]) {
  for (int sign = -1; sign <= 1; sign += 2) {
    struct binding binding;
    bind(&binding, &ffi_type_sint, compare, &sign);
    static struct {
      int (*order)(const void *, const void *);
    } table;
    table.order = (int (*)(const void *, const void *))binding.code;
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, table.order);
    printf("sorted: %d, %d\n", numbers[0],
           table.order(&numbers[0], &numbers[2]));
    ffi_closure_free(binding.closure);
  }
  return NULL;
}

typedef double (*Scale)(double);
static void apply(ffi_cif *cif [[maybe_unused]], void *result, void **arguments,
                  void *data [[maybe_unused]]) {
  Scale scale = *(Scale *)arguments[0];
  double *value = *(double **)arguments[1];
  *value = scale(*value);
  *(Scale *)result = scale;
}

static void pass_pointer_through_closure(void) {
  struct binding binding;
  bind(&binding, &ffi_type_pointer, apply, NULL);
  double value = 10;
  Scale result = ((Scale (*)(Scale, double *))binding.code)(halve, &value);
  printf("closure: %g\n", result(value));
  ffi_closure_free(binding.closure);
}

int main(void) {
  call_for_pointer();
  call_with_records();
  pthread_t thread;
  pthread_create(&thread, NULL, sort_by_closures, NULL);
  pthread_join(thread, NULL);
  pass_pointer_through_closure();
}
