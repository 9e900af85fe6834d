"""The flags and arguments that commands share. A flag that is left out changes no setting."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from coalboard.domain.rulings import Rigor
from coalboard.errors import InputError

if TYPE_CHECKING:
    from coalboard.config import Settings

Repeated = Annotated[tuple[str, ...], Parameter(json_list=False)]
RunName = Annotated[str, Parameter(help="The run's id, a unique start or end of it, or `last`.")]
MAY_START_WITH_A_HYPHEN = Parameter(allow_leading_hyphen=True)
Source = Annotated[
    Repeated, Parameter(metavar="URL|FILE", help="A source to ground facts in. Repeatable.")
]
Kind = Annotated[
    str,
    Parameter(
        help="The kind of answer, such as number, date, list, code, sql, text or decision."
        " Default: what the replies show."
    ),
]


@Parameter(name="*", group="Shared flags")
@dataclass(frozen=True, kw_only=True)
class Flags:
    json: bool = False
    """Print JSON."""
    yes: Annotated[bool, Parameter(alias="-y")] = False
    """Approve spending, or changing files, without being asked."""
    state_dir: Path | None = None
    """Keep runs here, in place of .coalboard."""

    def overrides(self) -> dict[str, Any]:
        """Returns the settings that the given flags change."""
        given = {k: v for k, v in asdict(self).items() if k not in ("json", "report")}
        return {k: v for k, v in given.items() if v is not None and v is not False and v != ()}

    def settings(self, **more: Any) -> "Settings":
        from coalboard.config import load_settings

        return load_settings(**{**self.overrides(), **more})


@Parameter(name="*", group="Shared flags")
@dataclass(frozen=True, kw_only=True)
class JudgeFlags(Flags):
    rigor: Rigor | None = None
    """How many seats sit, and how much evidence verifies. Default: standard."""
    offline: bool = False
    """Fetch nothing and download nothing."""
    allow_domains: Annotated[Repeated, Parameter(name="--allow-domain")] = ()
    """Let the models fetch from this domain, and no other. Repeatable."""
    sandbox: str | None = None
    """Use this kind of sandbox. `coalboard doctor` lists them."""


@Parameter(name="*", group="Shared flags")
@dataclass(frozen=True, kw_only=True)
class BoardFlags(JudgeFlags):
    model: Annotated[str | None, Parameter(metavar="SPEC")] = None
    """`local[:REPO_OR_PATH]` (the default), `anthropic:NAME`, `openai:NAME`, `google:NAME`,
    `ollama:NAME`, `host`, `claude-code` or `antigravity`."""
    seat: Annotated[Repeated, Parameter(metavar="LENS=SPEC")] = ()
    """The model for one seat. Repeatable."""
    base_url: Annotated[str | None, Parameter(metavar="URL")] = None
    """The address of an OpenAI-compatible server, or of a vendor's proxy."""
    max_tokens: int | None = None
    """The cap on tokens, in and out. Default: 500,000."""
    max_cost: Annotated[str | None, Parameter(metavar="DOLLARS")] = None
    """The cap on cost. Default: 2."""
    max_time: Annotated[str | None, Parameter(metavar="TIME")] = None
    """The cap on time, in seconds or as `5m`. Default: 30m."""
    price: Annotated[str | None, Parameter(metavar="IN,OUT")] = None
    """The model's price in dollars per million tokens."""
    context: int | None = None
    """The model's context in tokens, where it is not known."""
    seed: int | None = None
    """Seeds the sampling, for models that take a seed."""
    by_file: bool = False
    """With `--model host`, pass prompts and replies in files."""

    def overrides(self) -> dict[str, Any]:
        given = super().overrides()
        if "seat" in given:
            given["seats"] = dict(map(_seat, given.pop("seat")))
        return given


@Parameter(name="*", group="Shared flags")
@dataclass(frozen=True, kw_only=True)
class RunFlags(BoardFlags):
    report: Annotated[tuple[Path, ...], Parameter(metavar="FILE")] = ()
    """Also save the result here: .md, .html, .sarif or .json. Repeatable."""

    def __post_init__(self) -> None:
        """Refuses a report's name before the run spends anything."""
        for path in self.report:
            from coalboard.api.reports import format_of

            format_of(path)


NO_FLAGS, NO_JUDGE_FLAGS = Flags(), JudgeFlags()
NO_BOARD_FLAGS, NO_RUN_FLAGS = BoardFlags(), RunFlags()


def _seat(flag: str) -> tuple[str, str]:
    lens, _, spec = flag.partition("=")
    if not lens or not spec:
        raise InputError(f"--seat {flag} is not LENS=SPEC.", "Write, say, --seat formal=local.")
    return lens.strip().lower(), spec.strip()
