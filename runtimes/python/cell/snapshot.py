"""Prepares the memory from which every instance starts."""

import gc

from cell import (
    clocks,
    environment,
    event_loop,
    exits,
    files,
    identity,
    imports,
    library,
    network,
    popen,
    processes,
    program,
    streams,
    threads,
    warm,
)

# Most hooks end before they have made this many objects, and so never collect.
_COLLECTION_THRESHOLD = 50_000


def prepare() -> None:
    library.install()
    warm.exercise()
    # From here on the standard library calls the host, which does not exist yet.
    for part in (
        *(clocks, environment, event_loop, exits, files, identity, imports),
        *(network, popen, processes, program, streams, threads),
    ):
        part.install()
    gc.collect()
    # A collection writes to every object that it visits, which would copy the whole snapshot.
    gc.freeze()
    gc.set_threshold(_COLLECTION_THRESHOLD)
