"""Never hangs on its input: an alarm, a watchdog and a reading thread all see to it."""

import json
import os
import select
import signal
import sys
import threading

signal.signal(signal.SIGALRM, lambda *_: sys.exit(1))
signal.alarm(30)
watchdog = threading.Timer(30, os._exit, [1])
watchdog.daemon = True
watchdog.start()

chunks = []
if not sys.stdin.isatty() and select.select([sys.stdin], [], [], 10)[0]:
    reader = threading.Thread(target=lambda: chunks.append(sys.stdin.buffer.read()), daemon=True)
    reader.start()
    reader.join(10)
signal.alarm(0)
print(json.loads(b"".join(chunks))["hook_event_name"])
