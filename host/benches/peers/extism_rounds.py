"""Times Extism with a fresh instance of a precompiled plugin for each call.

The arguments are the plugin's file and its input. Each line of stdin asks for a round
of that many nanoseconds, and is answered with the median nanoseconds for a call.
"""

import statistics
import sys
from pathlib import Path
from time import perf_counter_ns

from extism import extism  # type: ignore[import-not-found, unused-ignore]


def main() -> None:
    compiled = extism.CompiledPlugin(Path(sys.argv[1]).read_bytes())
    event = sys.argv[2].encode()

    def timed_call() -> int:
        started = perf_counter_ns()
        with extism.Plugin(compiled) as plugin:
            assert plugin.call("handle", event) == b""
        return perf_counter_ns() - started

    for length in sys.stdin:
        timed_call()
        end = perf_counter_ns() + int(length)
        samples = []
        while perf_counter_ns() < end:
            samples.append(timed_call())
        print(statistics.median_high(samples), flush=True)


if __name__ == "__main__":
    main()
