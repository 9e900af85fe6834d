"""`coalboard doctor`."""

from dataclasses import asdict

from coalboard.cli.console import emit, emit_json
from coalboard.cli.flags import NO_FLAGS, Flags
from coalboard.domain.rulings import RULING_FORMAT

_MARKS = {"ok": "ok  ", "optional": "note", "problem": "FAIL"}


def doctor(*, flags: Flags = NO_FLAGS) -> None:
    """Show what works on this machine, and how to mend the rest."""
    from coalboard.api.health import diagnose

    diagnoses = diagnose(flags.settings())
    if flags.json:
        emit_json({"format": RULING_FORMAT, "checks": [asdict(each) for each in diagnoses]})
        return
    width = max(len(each.subject) for each in diagnoses)
    for each in diagnoses:
        emit(f"{_MARKS[each.state]}  {each.subject:<{width}}  {each.detail}")
        if each.mend:
            emit(f"      {'':<{width}}  Mend: {each.mend}")
