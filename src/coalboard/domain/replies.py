"""A task, and the replies to it as the judge sees them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from coalboard.domain.rulings import Severity


@dataclass(frozen=True)
class Task:
    """A question, with what is known about the answer that it asks for."""

    text: str
    kind: str
    """As `--kind` takes it, or `value` for any answer type, or empty until replies show it."""
    language: Literal["python", "javascript", ""] = ""
    entry_point: str = ""
    sources: tuple[str, ...] = ()
    """The URLs and files that the user named."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The text of those files, and of the files in any folder that the user named."""


@dataclass(frozen=True)
class Code:
    """The content of one code fence."""

    language: str
    """`python`, `javascript`, `typescript`, `diff`, `output`, or the fence's own tag."""
    source: str
    path: str = ""
    """The file that the fence names, as in "```python path=shop/cart.py"."""


@dataclass(frozen=True)
class ReportedFinding:
    """A finding as a seat wrote it in a `finding` fence, before the judge has run it."""

    path: str
    line: int | None
    quote: str
    severity: Severity
    claim: str
    reproduction: Code | None = None
    fix: str = ""
    contradicts: str = ""
    """Another passage of the documents, which cannot be true along with the quote."""


@dataclass(frozen=True)
class Report:
    """A seat's finding, with the place in the target where the judge found its quote."""

    seat: str
    finding: ReportedFinding
    path: str
    line: int
    quote: str
    """The line as the file has it."""


@dataclass(frozen=True)
class UncuredPlace:
    """A place where a reproduction fails and no other seat's fix cures it."""

    path: str
    line: int
    rewrite_can_cure: bool
    """Whether a pass on a blind rewrite would count, given how the reproduction fails."""


@dataclass(frozen=True)
class SourcedClaim:
    """A citation as a seat wrote it, before the judge has looked for the quote."""

    url: str
    quote: str
    claim: str


@dataclass(frozen=True)
class ToolRequest:
    tool: Literal["read", "search", "list", "fetch", "run"]
    argument: str
    code: Code | None = None


@dataclass(frozen=True)
class Reply:
    """A model's reply, parsed into its prose and its fences."""

    text: str = ""
    """The reply without its thinking."""
    prose: str = ""
    """The text outside all fences."""
    code: tuple[Code, ...] = ()
    """Fences that no finding or request has claimed, in order."""
    findings: tuple[ReportedFinding, ...] = ()
    sources: tuple[SourcedClaim, ...] = ()
    requests: tuple[ToolRequest, ...] = ()
    reviewed: tuple[str, ...] | None = None
    """None where there is no `reviewed` fence."""
    faults: tuple[str, ...] = ()
    """What was malformed, in words that let the author mend it."""
    abstains: str = ""
    """Why the whole reply counts for nothing: empty, cut off, a refusal."""

    @property
    def has_unreadable_finding(self) -> bool:
        return any("`finding`" in fault for fault in self.faults)


@dataclass(frozen=True)
class Voice:
    """One seat's reply. Several voices may share a seat, one for each unit of an audit."""

    seat: str
    reply: Reply
    model: str = ""
    """Empty where unknown, as for pasted replies."""
