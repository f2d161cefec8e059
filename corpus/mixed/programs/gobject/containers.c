// Callbacks in the containers, hooks and event sources of Debian's GLib. Each
// part has a record of its own, so that what one of them does to its type
// cannot help another.
#include <glib-object.h>
#include <gmodule.h>

enum { COUNT = 1000 };

static int increment(int value) { return value + 1; }
static int triple(int value) { return value * 3 % 1009; }
static int negate(int value) { return -value; }
typedef int (*Step)(int);
static const Step steps[] = {increment, triple, negate};

#define RECORD(Name)                                                           \
  typedef struct {                                                             \
    int key;                                                                   \
    Step step;                                                                 \
  } Name
#define NUMBERED(number) {(number) * 7 % COUNT, steps[(number) % 3]}

static int by_key(gconstpointer first, gconstpointer second) {
  return *(const int *)first - *(const int *)second;
}

static int in_array(void) {
  RECORD(Element);
  g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(Element));
  for (int i = 0; i < COUNT; i++) {
    Element element = NUMBERED(i);
    g_array_prepend_val(array, element);
  }
  g_array_sort(array, by_key);
  g_array_remove_range(array, 3, 10);
  g_autoptr(GArray) copy = g_array_copy(array);
  int value = 0;
  for (guint i = 0; i < copy->len; i++)
    value = g_array_index(copy, Element, i).step(value);
  return value;
}

static int by_key_with_data(gconstpointer first, gconstpointer second,
                            gpointer data G_GNUC_UNUSED) {
  return by_key(first, second);
}

static int in_growing_block(void) {
  RECORD(Grown);
  g_autofree Grown *block = NULL;
  for (int i = 0; i < COUNT; i++) {
    block = g_renew(Grown, block, i + 1);
    block[i] = (Grown)NUMBERED(i);
  }
  // NOLINTNEXTLINE(clang-diagnostic-deprecated-declarations): since 2.82
  g_qsort_with_data(block, COUNT, sizeof *block, by_key_with_data, NULL);
  g_autofree Grown *copy = g_memdup2(block, COUNT * sizeof *block);
  int value = 0;
  for (int i = 0; i < COUNT; i++)
    value = copy[i].step(value);
  return value;
}

static int in_bytes(void) {
  RECORD(Packed);
  Packed packed = NUMBERED(1);
  g_autoptr(GBytes) bytes = g_bytes_new(&packed, sizeof packed);
  return ((const Packed *)g_bytes_get_data(bytes, NULL))->step(5);
}

RECORD(Boxed);
// NOLINTNEXTLINE(bugprone-sizeof-expression): inside the macro of GLib
static Boxed *copy_boxed(Boxed *it) { return g_slice_dup(Boxed, it); }
static void free_boxed(Boxed *it) { g_slice_free(Boxed, it); }
G_DEFINE_BOXED_TYPE(Boxed, boxed, copy_boxed, free_boxed)

static int in_value(void) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_set_boxed(g_value_init(&value, boxed_get_type()),
                    &(Boxed)NUMBERED(2));
  return ((Boxed *)g_value_get_boxed(&value))->step(5);
}

static int as_data_pointers(void) {
  g_autoptr(GHashTable) table = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) array = g_ptr_array_new();
  for (int i = 0; i < COUNT; i++) {
    g_hash_table_insert(table, GINT_TO_POINTER(i), (gpointer)steps[i % 3]);
    g_ptr_array_insert(array, 0, (gpointer)steps[i % 2]);
  }
  int value = 0;
  for (int i = 0; i < COUNT; i++) {
    Step step = NULL;
    g_hash_table_lookup_extended(table, GINT_TO_POINTER(i), NULL,
                                 (gpointer *)&step);
    value = ((Step)array->pdata[i])(step(value));
  }
  return value;
}

static int from_module(void) {
  struct {
    int (*absolute)(int);
  } library;
  GModule *self = g_module_open(NULL, 0);
  g_assert(g_module_symbol(self, "abs", (gpointer *)&library.absolute));
  int value = library.absolute(-5);
  g_module_close(self);
  return value;
}

static void count(gpointer counter) { ++*(int *)counter; }

static int in_hooks(void) {
  int calls = 0;
  GHookList hooks;
  g_hook_list_init(&hooks, sizeof(GHook));
  for (int i = 0; i < 3; i++) {
    GHook *hook = g_hook_alloc(&hooks);
    hook->func = (gpointer)count;
    hook->data = &calls;
    hook->destroy = count;
    g_hook_append(&hooks, hook);
  }
  g_hook_list_invoke(&hooks, FALSE);
  g_hook_list_clear(&hooks);
  return calls;
}

// An event source that runs the jobs that a pool of threads hands it.
RECORD(Job);
typedef struct {
  GSource parent;
  GAsyncQueue *jobs;
  Step after;
  int sum;
} JobSource;

static gboolean dispatch(GSource *base, GSourceFunc callback, gpointer data) {
  JobSource *source = (JobSource *)base;
  Job *job = g_async_queue_pop(source->jobs);
  source->sum += source->after(job->step(job->key));
  g_rc_box_release(job);
  return callback(data);
}

static void make_job(gpointer number, gpointer jobs) {
  Job job = NUMBERED(GPOINTER_TO_INT(number));
  g_async_queue_push(jobs, g_rc_box_dup(sizeof job, &job));
}

static gboolean count_down(gpointer left) { return --*(int *)left > 0; }

static int in_main_loop(void) {
  static GSourceFuncs functions = {.dispatch = dispatch};
  g_autoptr(GAsyncQueue) jobs = g_async_queue_new();
  g_autoptr(GSource) base = g_source_new(&functions, sizeof(JobSource));
  JobSource *source = (JobSource *)base;
  source->jobs = jobs;
  source->after = increment;
  int left = COUNT;
  g_source_set_callback(base, count_down, &left, NULL);
  g_source_set_ready_time(base, 0);
  g_source_attach(base, NULL);

  GThreadPool *pool = g_thread_pool_new(make_job, jobs, 4, FALSE, NULL);
  for (int i = 1; i <= COUNT; i++)
    g_thread_pool_push(pool, GINT_TO_POINTER(i), NULL);
  while (left > 0)
    g_main_context_iteration(NULL, TRUE);
  g_thread_pool_free(pool, FALSE, TRUE);
  return source->sum;
}

int main(void) {
  int (*const parts[])(void) = {in_array, in_growing_block, in_bytes,
                                in_value, as_data_pointers, from_module,
                                in_hooks, in_main_loop};
  for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
    g_print("%d\n", parts[i]());
}
