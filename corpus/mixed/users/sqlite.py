"""Gives SQLite each kind of callback that Python's module has, most with a destructor."""

import sqlite3


class Sum:
    total = 0

    def step(self, value: int) -> None:
        self.total += value

    def inverse(self, value: int) -> None:
        self.total -= value

    def value(self) -> int:
        return self.total

    finalize = value


database = sqlite3.connect("numbers.db")
database.set_authorizer(lambda action, *_: action == sqlite3.SQLITE_DROP_TABLE)
database.set_progress_handler(lambda: print("busy"), 5000)
database.create_function("square", 1, lambda value: value * value)
database.create_aggregate("added", 1, Sum)
database.create_window_function("sliding", 1, Sum)
database.create_collation("by_length", lambda first, second: len(second) - len(first))
with database:
    database.execute("CREATE TABLE numbers (n, name)")
    database.executemany("INSERT INTO numbers VALUES (?, ?)", ((n, "x" * n) for n in range(500)))

database.set_trace_callback(print)
for query in (
    "SELECT added(square(n)) FROM numbers",
    "SELECT sliding(n) OVER (ROWS 2 PRECEDING) FROM numbers LIMIT 5",
    "SELECT n FROM numbers ORDER BY name COLLATE by_length LIMIT 3",
    "SELECT square(name) FROM numbers",
    "DROP TABLE numbers",
):
    try:
        print(database.execute(query).fetchall())
    except sqlite3.DatabaseError as error:
        print(error)

copy = sqlite3.connect(":memory:")
database.backup(copy, pages=10, progress=print)
database.close()
print(len(copy.serialize()))
