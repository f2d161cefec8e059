"""Makes CPython copy and rewrite the slots of its types, which it reaches by their offsets."""

import collections
import datetime
import decimal
import functools
import io
import itertools
import operator
from collections.abc import Callable


class Mixin:
    pass


SAMPLES = [
    (list, [1, 2]),
    (tuple, [1, 2]),
    (dict, {1: 2}),
    (set, [1]),
    (int, 6),
    (float, 1.5),
    (str, "text"),
    (bytearray, b"bytes"),
    (collections.deque, [1, 2]),
    (collections.OrderedDict, {1: 2}),
    (datetime.timedelta, 3),
    (decimal.Decimal, "2.5"),
    (functools.partial, int),
    (io.StringIO, "line"),
    (itertools.count, -4),
]
OPERATIONS = {
    "__add__": lambda it: it + it,
    "__call__": operator.call,
    "__contains__": lambda it: 1 in it,
    "__eq__": lambda it: it == it,
    "__getitem__": lambda it: it[1],
    "__hash__": lambda it: hash(it) == hash(it),
    "__iter__": lambda it: next(iter(it)),
    "__len__": len,
    "__neg__": operator.neg,
    "__next__": next,
}


def attempt(operation: Callable[[object], object], subject: object) -> object:
    try:
        return operation(subject)
    except TypeError:
        return "unsupported"


for base, argument in SAMPLES:
    for name, operation in OPERATIONS.items():
        derived = type("Derived", (Mixin, base), {})
        results = [attempt(operation, derived(argument))]
        # A change to a base class reaches the slots of all its subclasses.
        setattr(Mixin, name, lambda *_: 1)
        results.append(attempt(operation, derived(argument)))
        delattr(Mixin, name)
        results.append(attempt(operation, derived(argument)))
        derived.__bases__ = (base, Mixin)
        results.append(attempt(operation, derived(argument)))
        print(base.__name__, name, results)
