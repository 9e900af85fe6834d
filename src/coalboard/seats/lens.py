"""Reads each lens from its Markdown file: its settings in TOML front matter, then its method."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from coalboard.domain.rulings import Rigor


@dataclass(frozen=True)
class Lens:
    """A method of working that a seat is told to follow, and the tools that go with it."""

    name: str
    method: str = ""
    method_by_kind: Mapping[str, str] = field(default_factory=dict)
    order: int = 0
    tools: tuple[str, ...] = ()
    """Its tools beyond reading and searching the target."""
    seated: tuple[Rigor, ...] = ()
    """The rigors at which it is always called."""
    reserve: tuple[Rigor, ...] = ()
    """The rigors at which it is called only if the others leave the matter open."""
    rewrites: bool = False
    """Whether, in an audit, it also rewrites the code from a copy with no bodies."""
    bare: bool = False
    """Whether it gets the task alone: no tool at all, and no part in a cross-examination."""

    def instructions(self, kind: str) -> str:
        """The method for this kind of brief. A question of no known kind gets several."""
        kinds = ("value", "code", "regex", "sql") if kind == "ask" else (kind,)
        methods = {each: self.method_by_kind[each] for each in kinds if each in self.method_by_kind}
        own = (
            f"In a `{each}` reply: {text}" if kinds[1:] else text for each, text in methods.items()
        )
        parts = (f"Lens: {self.name}", self.method, *own)
        return "\n\n".join(part for part in parts if part)


@cache
def lenses() -> tuple[Lens, ...]:
    found = (
        _read(file.name.removesuffix(".md"), file.read_text(encoding="utf-8"))
        for file in files(__package__).joinpath("lenses").iterdir()
        if file.name.endswith(".md")
    )
    return tuple(sorted(found, key=lambda lens: (lens.order, lens.name)))


def seated_at(rigor: Rigor) -> list[Lens]:
    """The lenses that always get a seat at this rigor."""
    return [lens for lens in lenses() if rigor in lens.seated]


def reserves_at(rigor: Rigor) -> list[Lens]:
    """The lenses that get a seat at this rigor only while the result is open."""
    return [lens for lens in lenses() if rigor in lens.reserve]


def _read(name: str, text: str) -> Lens:
    _, front_matter, body = text.split("+++\n", 2)
    method, *sections = (part.strip() for part in re.split(r"^## (\w+)$", body, flags=re.M))
    settings: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in tomllib.loads(front_matter).items()
    }
    return Lens(name, method, dict(zip(sections[::2], sections[1::2], strict=True)), **settings)
