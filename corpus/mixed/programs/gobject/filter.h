// What the GObject application shares with its plugins: a class that they
// derive from.
#pragma once

#include <gio/gio.h>

G_DECLARE_DERIVABLE_TYPE(AppFilter, app_filter, APP, FILTER, GObject)

struct _AppFilterClass {
  GObjectClass parent;
  int (*apply)(AppFilter *self, int value);
  const char *(*describe)(AppFilter *self);
  // The default handler of the signal of that name.
  int (*applied)(AppFilter *self, int value);
};
