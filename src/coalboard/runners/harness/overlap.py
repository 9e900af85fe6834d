"""The opening of a probe that calls asynchronous code twice, in turn or at once."""

from __future__ import annotations

import asyncio
import re
from typing import Any

_WRITES = re.compile(r"(?i)set|put|save|write|update|store")


class _Record(dict[str, Any]):
    """A result that has whatever field or method is asked of it."""

    def __missing__(self, key: str) -> int:
        return 100

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Overlap.answer(self) if name in ("json", "text", "read") else self[name]


class _StandIn:
    """A collaborator that takes a moment, notes each call, and remembers what is written."""

    def __init__(self, name: str, overlap: _Overlap) -> None:
        self._name, self._overlap = name, overlap

    def __getattr__(self, name: str) -> _StandIn:
        if name.startswith("_"):
            raise AttributeError(name)
        return _StandIn(f"{self._name}.{name}", self._overlap)

    async def __call__(self, *args: Any, **kwargs: Any) -> Any:
        overlap, values = self._overlap, [*args, *kwargs.values()]
        overlap.calls.append(f"{self._name}({', '.join(map(repr, values))})")
        await asyncio.sleep(0.001)
        if values and _WRITES.match(self._name.rpartition(".")[2].lstrip("_")):
            overlap.stored[repr(values[:-1])] = values[-1]
            return None
        found = overlap.stored.get(repr(values), _Record(id=1) if overlap.records else 100)
        return _Record(found) if isinstance(found, dict) else found


class _Overlap:
    """Gives each undefined name of the program a stand-in, and holds the stand-ins' state."""

    def __init__(self, program: dict[str, Any], undefined: list[str], records: bool) -> None:
        self.calls: list[str] = []
        self.stored: dict[str, Any] = {}
        self.records = records
        program.update({name: self.stand_in(name) for name in undefined})

    def stand_in(self, name: str) -> _StandIn:
        return _StandIn(name, self)

    @staticmethod
    def answer(value: Any) -> Any:
        return lambda: asyncio.sleep(0, value)

    async def twice(self, call: Any, at_once: bool) -> list[Any]:
        """The two results, that of a later call, and the calls that collaborators received."""
        both = await asyncio.gather(call(), call()) if at_once else [await call(), await call()]
        return [list(both), await call(), self.calls]
