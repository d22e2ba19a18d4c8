"""Prepares the memory from which every instance starts."""

from cell import (
    clocks,
    environment,
    event_loop,
    exits,
    files,
    heap,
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
    zones,
)


def prepare() -> None:
    library.install()
    identity.install()
    # From here on `os.stat` and imports call the host, which does not exist yet.
    for part in (
        *(clocks, environment, event_loop, exits, files, imports),
        *(network, popen, processes, program, streams, threads, zones),
    ):
        part.install()
    warm.exercise()
    heap.settle()
