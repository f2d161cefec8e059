// Usage: classes PLUGIN
// Classes, interfaces and signals, on Debian's GObject and GIO.
#include "filter.h"

// A base class, with a signal whose default handler GObject finds by its
// offset.
G_DEFINE_TYPE(AppFilter, app_filter, G_TYPE_OBJECT)

static int unchanged(AppFilter *self G_GNUC_UNUSED, int value) { return value; }
static const char *type_name(AppFilter *self) {
  return G_OBJECT_TYPE_NAME(self);
}

static void finalize(GObject *self) {
  g_print("%s ends\n", G_OBJECT_TYPE_NAME(self));
  G_OBJECT_CLASS(app_filter_parent_class)->finalize(self);
}

static gboolean add_up(GSignalInvocationHint *hint G_GNUC_UNUSED, GValue *sum,
                       const GValue *result, gpointer data G_GNUC_UNUSED) {
  g_value_set_int(sum, g_value_get_int(sum) + g_value_get_int(result));
  return TRUE;
}

static void app_filter_class_init(AppFilterClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  class->apply = unchanged;
  class->describe = type_name;
  class->applied = unchanged;
  g_signal_new("applied", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST,
               G_STRUCT_OFFSET(AppFilterClass, applied), add_up, NULL, NULL,
               G_TYPE_INT, 1, G_TYPE_INT);
}

static void app_filter_init(AppFilter *self G_GNUC_UNUSED) {}

// An interface with a default method, which GObject copies for each class.
G_DECLARE_INTERFACE(AppPriced, app_priced, APP, PRICED, GObject)
struct _AppPricedInterface {
  GTypeInterface parent;
  int (*price)(void);
  int (*tax)(void);
};
G_DEFINE_INTERFACE(AppPriced, app_priced, G_TYPE_OBJECT)

static int one(void) { return 1; }
static int ten(void) { return 10; }
static void app_priced_default_init(AppPricedInterface *it) { it->tax = one; }
static void implement_priced(AppPricedInterface *it) { it->price = ten; }

// A subclass, whose instances keep a callback that is set as a property.
typedef int (*Step)(int);
typedef struct {
  AppFilter parent;
  Step step;
} Stepper;
typedef AppFilterClass StepperClass;
G_DEFINE_TYPE_WITH_CODE(Stepper, stepper, app_filter_get_type(),
                        G_IMPLEMENT_INTERFACE(app_priced_get_type(),
                                              implement_priced))

static int twice(int value) { return 2 * value; }
static int step(AppFilter *self, int value) {
  return ((Stepper *)self)->step(value);
}

static void set_step(GObject *self, guint id G_GNUC_UNUSED, const GValue *value,
                     GParamSpec *spec G_GNUC_UNUSED) {
  ((Stepper *)self)->step = (Step)g_value_get_pointer(value);
}

static void get_step(GObject *self, guint id G_GNUC_UNUSED, GValue *value,
                     GParamSpec *spec G_GNUC_UNUSED) {
  g_value_set_pointer(value, (gpointer)((Stepper *)self)->step);
}

static void stepper_class_init(StepperClass *class) {
  class->apply = step;
  G_OBJECT_CLASS(class)->set_property = set_step;
  G_OBJECT_CLASS(class)->get_property = get_step;
  g_object_class_install_property(
      G_OBJECT_CLASS(class), 1,
      g_param_spec_pointer("step", NULL, NULL, G_PARAM_READWRITE));
}

static void stepper_init(Stepper *self G_GNUC_UNUSED) {}

// A subclass of one of GIO's, which GIO calls on another thread.
typedef GFilterInputStream Upper;
typedef GFilterInputStreamClass UpperClass;
G_DEFINE_TYPE(Upper, upper, G_TYPE_FILTER_INPUT_STREAM)

static gssize read_upper(GInputStream *self, void *buffer, gsize size,
                         GCancellable *cancellable, GError **error) {
  gssize count = G_INPUT_STREAM_CLASS(upper_parent_class)
                     ->read_fn(self, buffer, size, cancellable, error);
  for (char *it = buffer; it < (char *)buffer + count; it++)
    *it = g_ascii_toupper(*it);
  return count;
}

static void upper_class_init(UpperClass *class) {
  G_INPUT_STREAM_CLASS(class)->read_fn = read_upper;
}

static void upper_init(Upper *self G_GNUC_UNUSED) {}

static void print_line(GObject *lines, GAsyncResult *result, gpointer loop) {
  g_autofree char *line = g_data_input_stream_read_line_finish(
      G_DATA_INPUT_STREAM(lines), result, NULL, NULL);
  g_print("%s\n", line);
  g_main_loop_quit(loop);
}

static void read_a_line(void) {
  g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
  g_autoptr(GInputStream) text =
      g_memory_input_stream_new_from_data("a line\n", 7, NULL);
  g_autoptr(GInputStream) upper =
      g_object_new(upper_get_type(), "base-stream", text, NULL);
  g_autoptr(GDataInputStream) lines = g_data_input_stream_new(upper);
  g_data_input_stream_read_line_async(lines, G_PRIORITY_DEFAULT, NULL,
                                      print_line, loop);
  g_main_loop_run(loop);
}

static int hundred(AppFilter *self G_GNUC_UNUSED, int value G_GNUC_UNUSED,
                   gpointer data G_GNUC_UNUSED) {
  return 100;
}

static void use_and_drop(AppFilter *filter) {
  AppFilterClass *class = APP_FILTER_GET_CLASS(filter);
  int sum = 0;
  g_signal_connect(filter, "applied", G_CALLBACK(hundred), NULL);
  g_signal_emit_by_name(filter, "applied", class->apply(filter, 7), &sum);
  g_print("%s: %d, %d\n", class->describe(filter), sum,
          class->applied(filter, 1));
  if (APP_IS_PRICED(filter)) {
    AppPricedInterface *priced = APP_PRICED_GET_IFACE(filter);
    g_print("it costs %d\n", priced->price() + priced->tax());
  }
  g_object_unref(filter);
}

int main(int argc, char **argv) {
  g_assert(argc == 2);
  use_and_drop(g_object_new(app_filter_get_type(), NULL));

  AppFilter *stepper = g_object_new(stepper_get_type(), "step", twice, NULL);
  Step found = NULL;
  g_object_get(stepper, "step", &found, NULL);
  g_print("the property gives %d\n", found(4));
  use_and_drop(stepper);

  // The plugin is unloaded after each round.
  GIOExtensionPoint *point = g_io_extension_point_register("app-filter");
  GTypeModule *plugin = G_TYPE_MODULE(g_io_module_new(argv[1]));
  for (int round = 0; round < 3; round++) {
    g_assert(g_type_module_use(plugin));
    GIOExtension *square =
        g_io_extension_point_get_extension_by_name(point, "square");
    use_and_drop(g_object_new(g_io_extension_get_type(square), NULL));
    g_type_module_unuse(plugin);
  }
  read_a_line();
}
