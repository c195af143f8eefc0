"""Python's cycle collector, which keeps visiting small objects while millions of them are built."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 50_000


@contextmanager
def collector_paused() -> Iterator[None]:
    # Only the thread that will switch it on again may switch it off.
    if was_collecting := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()  # these two move them to the oldest generation, past the scans of young objects
            gc.unfreeze()
        if was_collecting:
            gc.enable()
