"""Lays out the heap for copy-on-write, where the first write to each page costs a fault."""

import gc

# Most hooks end before they have made this many objects, and so never collect.
_COLLECTION_THRESHOLD = 50_000
_LARGER_THAN_ANY_HOLE = 4 << 20
_PLUG_SIZES = (1 << 16, 1 << 14, 1 << 12, 1 << 10, *range(512, 0, -16))

_plugs: list[object] = [None] * 100_000


def settle() -> None:
    gc.collect()
    # A collection writes to every object that it visits, which would copy the whole snapshot.
    gc.freeze()
    gc.set_threshold(_COLLECTION_THRESHOLD)
    _plug_holes()


def _plug_holes() -> None:
    """Uses up the free space between objects, so that a run allocates from one stretch.

    Left alone, `malloc` would hand out the holes that importing left all over the heap,
    and nearly every new object would dirty a page of its own.
    """
    frontier = id(bytes(_LARGER_THAN_ANY_HOLE))
    slots = iter(range(len(_plugs)))
    for size in (*_PLUG_SIZES, 0):
        for slot in slots:
            plug = bytes(size) if size else object()
            if id(plug) >= frontier:
                break
            _plugs[slot] = plug
