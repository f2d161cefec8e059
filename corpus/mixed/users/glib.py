"""PyGObject makes classes and callbacks at run time, with libffi's closures for their functions."""

from gi.repository import Gio, GLib, GObject


class Numbers(GObject.Object, Gio.ListModel):
    size = GObject.Property(type=int, default=3)

    @GObject.Signal(arg_types=(int,), return_type=int)
    def doubled(self, number: int) -> int:
        return 2 * number

    def do_get_n_items(self) -> int:
        return self.size


first, second = Numbers(), Numbers()
first.bind_property("size", second, "size", 0, lambda _, size: size + 1)
second.connect("notify::size", lambda numbers, _: print(numbers.get_n_items()))
second.weak_ref(print, "finalised")
first.size = 7
print(first.emit("doubled", 21))
del second


def loaded(file: Gio.File, result: Gio.AsyncResult) -> None:
    print(len(file.load_contents_finish(result).contents))
    GLib.timeout_add(1, loop.quit)


loop = GLib.MainLoop()
GLib.idle_add(Gio.File.new_for_path(__file__).load_contents_async, None, loaded)
loop.run()
