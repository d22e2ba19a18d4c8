"""A typed view of the event."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Event:
    tool: str
    arguments: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls) -> Event:
        raw = json.load(sys.stdin)
        return cls(raw["tool_name"], raw["tool_input"])
