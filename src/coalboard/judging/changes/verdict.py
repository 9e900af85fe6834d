"""The judge's result for the changes that were offered."""

from collections.abc import Iterable
from dataclasses import dataclass

from coalboard.domain.rulings import AnswerStatus, Evidence, Patch

_MOST_LINES = 12


@dataclass(frozen=True)
class ChangeVerdict:
    status: AnswerStatus
    patch: Patch | None
    reason: str
    evidence: Evidence
    post_mortem: str = ""
    """What was tried and why it failed, where there is no patch."""
    seats: tuple[str, ...] = ()
    """The authors of the patch."""
    refused_diff: str = ""
    """The best change that was offered, where there is no patch."""
    test_edits: str = ""
    """The part of the patch that alters existing tests."""

    def withheld(self) -> "ChangeVerdict":
        """Returns the verdict without its patch, whose checks were cut short."""
        if self.patch is None:
            return self
        reason = "The run was stopped before the change was checked, so nothing was staged."
        return ChangeVerdict("unverified", None, reason, Evidence(), reason, (), self.patch.diff)


def post_mortem(opening: str, failures: Iterable[str]) -> str:
    """Returns the opening sentence, followed by a short list of what failed."""
    lines = [f"- {failure}" for failure in dict.fromkeys(failures)]
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join([opening, *lines[:_MOST_LINES], *more])
