"""The baseline file: findings that a project has accepted for now, by fingerprint."""

import json
from collections.abc import Iterable
from pathlib import Path

from coalboard.domain.execution import MEBIBYTE
from coalboard.domain.rulings import Finding
from coalboard.errors import InputError
from coalboard.storage import check_format, write_atomically, writing
from coalboard.text import read_text

BASELINE_FORMAT = 1
_LIMIT = 64 * MEBIBYTE
_MEND = "Restore it from version control, or write it again."


def read_baseline(path: Path) -> frozenset[str]:
    text = read_text(path, limit=_LIMIT, what="baseline")
    try:
        stored = json.loads(text)
        check_format(stored["format"], BASELINE_FORMAT, f"The baseline {path}")
        return frozenset(entry["fingerprint"] for entry in stored["findings"])
    except json.JSONDecodeError as error:
        cause = f"The baseline {path} is not JSON: {error.msg}, on line {error.lineno}."
        raise InputError(cause, _MEND) from None
    except (LookupError, TypeError, ValueError, RecursionError):
        cause = f"{path} is no baseline: it needs a `format`, and `findings` with fingerprints."
        raise InputError(cause, _MEND) from None


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    """Takes triaged findings. It stores no line numbers, so that the file changes seldom."""
    accepted = sorted(
        {(f.path, f.rule, f.fingerprint, f.claim) for f in findings if f.status != "refuted"}
    )
    keys = ("path", "rule", "fingerprint", "claim")
    entries = [dict(zip(keys, entry, strict=True)) for entry in accepted]
    text = json.dumps({"format": BASELINE_FORMAT, "findings": entries}, indent=2) + "\n"
    with writing(path, "Free some space, or name a writable place."):
        write_atomically(path, text.encode())
