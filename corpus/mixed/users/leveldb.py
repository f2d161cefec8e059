"""Plyvel derives a comparator from LevelDB's class, which LevelDB calls on its own thread too."""

import zlib

import plyvel


def backwards(first: bytes, second: bytes) -> int:
    return (first < second) - (first > second)


for name, order in ("usual", {}), ("own", {"comparator": backwards, "comparator_name": b"back"}):
    options = {"write_buffer_size": 1 << 16, "bloom_filter_bits": 10, "lru_cache_size": 1 << 16}
    with plyvel.DB(name, create_if_missing=True, **options, **order) as database:
        for start in range(20):
            with database.write_batch() as batch:
                for number in range(start, 5000, 20):
                    batch.put(b"%d" % number, b"value %d" % number * 10)
        snapshot = database.snapshot()
        database.delete(b"7")
        database.compact_range()
        print(database.get(b"7"), snapshot.get(b"7"))
    plyvel.repair_db(name, **order)
    with plyvel.DB(name, **order) as database:
        print(zlib.crc32(b"".join(key + value for key, value in database)))
