"""CoalBoard: blind lenses on one task, and a judge that runs their evidence.

What `__all__` names is the public library. Every other module may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from coalboard.domain.rulings import Finding, Ruling
from coalboard.errors import CoalBoardError, ConsentError, InputError

if TYPE_CHECKING:
    from coalboard.api.library import (
        apply,
        ask,
        audit,
        generate,
        judge,
        replay,
        reply,
        resume,
        runs,
        show,
        undo,
    )

__all__ = [
    "CoalBoardError",
    "ConsentError",
    "Finding",
    "InputError",
    "Ruling",
    "apply",
    "ask",
    "audit",
    "generate",
    "judge",
    "replay",
    "reply",
    "resume",
    "runs",
    "show",
    "undo",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The verbs load on first use, so that `coalboard --help` need not load the board."""
        if name not in __all__:
            raise AttributeError(f"module 'coalboard' has no attribute {name!r}")
        return getattr(import_module("coalboard.api.library"), name)
