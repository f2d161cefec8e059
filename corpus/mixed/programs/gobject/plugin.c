// A plugin with a dynamic type, which replaces two methods and inherits the
// third.
#include "filter.h"

typedef AppFilter Square;
typedef AppFilterClass SquareClass;
G_DEFINE_DYNAMIC_TYPE(Square, square, app_filter_get_type())

static int apply(AppFilter *self, int value) {
  return APP_FILTER_CLASS(square_parent_class)->apply(self, value * value);
}

static int applied(AppFilter *self G_GNUC_UNUSED, int value) { return -value; }

static void square_class_init(SquareClass *class) {
  class->apply = apply;
  class->applied = applied;
}

static void square_class_finalize(SquareClass *class G_GNUC_UNUSED) {}
static void square_init(Square *self G_GNUC_UNUSED) {}

void g_io_module_load(GIOModule *module) {
  square_register_type(G_TYPE_MODULE(module));
  g_io_extension_point_implement("app-filter", square_get_type(), "square", 0);
}

void g_io_module_unload(GIOModule *module G_GNUC_UNUSED) {}
