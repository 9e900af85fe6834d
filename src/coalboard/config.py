"""Settings, resolved once: flags over environment over the project's file over the user's."""

import difflib
import json
import os
import re
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from coalboard.budget import Caps
from coalboard.domain.rulings import Rigor, Severity
from coalboard.errors import InputError
from coalboard.storage import check_format
from coalboard.text import read_text

CONFIG_FORMAT = 1
DEFAULT_MAX_COST = Decimal(2)

_LARGEST_FILE = 1_000_000
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


def _duration(value: object) -> object:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh]?)", str(value).strip().lower())
    return float(match[1]) * _SECONDS[match[2]] if match else value


def _listed(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _dollars(value: object) -> object:
    return value.strip().removeprefix("$") if isinstance(value, str) else value


Dollars = Annotated[Decimal, Field(ge=0, allow_inf_nan=False), BeforeValidator(_dollars)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Settings(BaseModel):
    """The settings of a run. Journals store these keys: see docs/configuration.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = "local"
    seats: dict[str, str] = {}
    base_url: str | None = None
    context: Annotated[int, Field(ge=1024)] | None = None
    price: Annotated[tuple[Dollars, Dollars], BeforeValidator(_listed)] | None = None
    seed: int | None = None
    by_file: bool = False
    rigor: Annotated[Rigor, BeforeValidator(_lowered)] = "standard"
    max_tokens: Annotated[int, Field(gt=0)] = 500_000
    max_cost: Dollars | None = None
    """None stands for the default cap, which an unpriced model may run under."""
    max_time: Annotated[float, Field(gt=0, le=1e6), BeforeValidator(_duration)] = 1800.0
    offline: bool = False
    allow_domains: Names = ()
    sandbox: Annotated[str, BeforeValidator(_lowered)] = "auto"
    python: Path | None = None
    test: str | None = None
    gates: dict[str, str] = {}
    exclude: Names = ()
    baseline: Path | None = None
    fail_on: Annotated[Severity, BeforeValidator(_lowered)] | None = None
    state_dir: Path | None = None

    root: Path = Field(default_factory=Path.cwd)
    yes: bool = False
    notes: tuple[str, ...] = ()
    """Warnings for the result, such as a setting of the project's file that was refused."""

    @property
    def caps(self) -> Caps:
        cost = DEFAULT_MAX_COST if self.max_cost is None else self.max_cost
        return Caps(self.max_tokens, cost, self.max_time)

    @property
    def main_model(self) -> str:
        """The default model's spec. With only --base-url, it is whatever that server serves."""
        return "openai" if self.base_url and self.model == "local" else self.model

    def stored(self) -> dict[str, Any]:
        """Returns the settings that a journal keeps, which hold no consent and no folder."""
        return self.model_dump(mode="json", exclude={"root", "state_dir", "yes"})


_KEYS = tuple(key for key in Settings.model_fields if key not in ("root", "yes", "notes"))
_ANY_PROJECT_MAY_SET = {"rigor", "seed", "test", "gates", "exclude", "fail_on"}


def load_settings(root: str | os.PathLike[str] | None = None, **overrides: Any) -> Settings:
    """Returns the settings for a project. An override of None is ignored."""
    root = Path(root or ".").resolve()
    if not root.is_dir():
        raise InputError(f"The project folder {root} does not exist.", "Check the path.")
    user_file = platformdirs.user_config_path("coalboard") / "coalboard.toml"
    users = _read(user_file) if user_file.is_file() else {}
    values = {**users, **_project_values(root, _validated(users, str(user_file)))}
    for key in _KEYS:
        if value := os.environ.get(variable := f"COALBOARD_{key.upper()}"):
            _validated({key: value}, variable)
            values[key] = value
    return overridden(_validated({**values, "root": root}, "the settings"), **overrides)


def overridden(settings: Settings, **overrides: Any) -> Settings:
    """Returns the settings with these values, validated. A value of None is ignored."""
    given = {key: value for key, value in overrides.items() if value is not None}
    _refuse_unknown(given, tuple(Settings.model_fields), "the options")
    return _validated({**settings.model_dump(), **given}, "the options")


def restored(stored: Mapping[str, Any], current: Settings) -> Settings:
    """Returns a journal's settings, with the current folders and the current consent."""
    place = {"root": current.root, "state_dir": current.state_dir, "yes": current.yes}
    return _validated({**stored, **place}, "the run's journal")


def _project_values(root: Path, trusted: Settings) -> dict[str, Any]:
    """Returns the harmless settings of the project's untrusted file, and notes on the rest."""
    path = root / "coalboard.toml"
    if not path.is_file():
        path = root / "pyproject.toml"
    values = _read(path) if path.is_file() else {}
    asked = _validated(values, path.name)
    refused = [key for key in values if not _is_harmless(key, asked, trusted, root)]
    notes = [
        f"{path.name} sets `{key}`, which was ignored: a project's file cannot raise a cap,"
        " choose a paid model or an endpoint, or loosen the sandbox. Use a flag or your own file."
        for key in refused
    ]
    return {**{key: values[key] for key in values if key not in refused}, "notes": notes}


def _is_harmless(key: str, asked: Settings, trusted: Settings, root: Path) -> bool:
    match key:
        case "max_tokens":
            return asked.max_tokens <= trusted.max_tokens
        case "max_cost":
            return asked.caps.cost <= trusted.caps.cost
        case "max_time":
            return asked.max_time <= trusted.max_time
        case "model":
            return asked.model in ("local", "host", trusted.model)
        case "seats":
            return set(asked.seats.values()) <= {"local", "host", trusted.model}
        case "offline":
            return asked.offline or not trusted.offline
        case "baseline":
            return (root / (asked.baseline or "")).resolve().is_relative_to(root)
    return key in _ANY_PROJECT_MAY_SET


def _read(path: Path) -> dict[str, Any]:
    """Returns CoalBoard's settings from a TOML file, whether or not they are under a heading."""
    text = read_text(path, limit=_LARGEST_FILE, what="configuration file")
    is_shared = path.name == "pyproject.toml"
    if is_shared and "coalboard" not in text.lower():
        return {}
    try:
        table = _with_plain_keys(tomllib.loads(text), path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Mend that line.") from None
    if is_shared or "tool" in table:
        table = _with_plain_keys(table.get("tool", {}), path).get("coalboard", {})
    elif list(table) == ["coalboard"]:
        table = table["coalboard"]
    values = _with_plain_keys(table, path)
    check_format(values.pop("format", CONFIG_FORMAT), CONFIG_FORMAT, path)
    _refuse_unknown(values, (*_KEYS, "yes"), str(path))
    if values.pop("yes", False):
        raise InputError(f"{path} sets `yes`, but no file can give consent.", "Pass --yes instead.")
    return values


def _with_plain_keys(table: object, path: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{path} has a value where a table belongs.", "Write [tool.coalboard].")
    return {key.strip().lower().replace("-", "_"): value for key, value in table.items()}


def _refuse_unknown(values: Mapping[str, object], known: tuple[str, ...], where: str) -> None:
    for key in values:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            mend = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(known)}."
            raise InputError(f"Unknown key `{key}` in {where}.", mend)


def _validated(values: Mapping[str, Any], where: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        mend = "Write IN,OUT in dollars per million tokens" if key == "price" else first["msg"]
        shown = json.dumps(values[key], default=str)[:100]
        raise InputError(f"`{key}` cannot be {shown} in {where}.", f"{mend}.") from None
