"""Plyvel derives a comparator from LevelDB's class, which LevelDB calls on its own thread too."""

import zlib

import plyvel


def backwards(first: bytes, second: bytes) -> int:
    return (first < second) - (first > second)


# All fits into one buffer: Plyvel can deadlock if LevelDB compacts without being asked.
for name, order in ("usual", {}), ("own", {"comparator": backwards, "comparator_name": b"back"}):
    database = plyvel.DB(name, create_if_missing=True, bloom_filter_bits=10, **order)
    for start in range(20):
        with database.write_batch() as batch:
            for number in range(start, 2000, 20):
                batch.put(b"%d" % number, b"value %d" % number * 10)
    database.compact_range()
    snapshot = database.snapshot()
    database.delete(b"7")
    print(database.get(b"7"), snapshot.get(b"7"))
    snapshot.close()
    print(zlib.crc32(b"".join(key + value for key, value in database)))
    database.close()
