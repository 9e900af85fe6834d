"""Finds the change that a run staged."""

from collections.abc import Collection

from coalboard.api.results import current_ruling
from coalboard.api.store import Store
from coalboard.config import Settings
from coalboard.errors import InputError
from coalboard.journal import read_history
from coalboard.workspace.proposals import Proposal, open_proposal

_SHORTEST_DIGIT_PREFIX = 4


def proposal_of(run: str, settings: Settings) -> tuple[str, Proposal]:
    """Returns the run's whole id, and its change."""
    store = Store.of(settings)
    run_folder = store.find_run(run)
    folder = store.proposed / run_folder.name
    if not folder.is_dir():
        ruling = read_history(run_folder).ruling
        if ruling is None or ruling.pending:
            cause = f"Run {folder.name} has not finished, so it has staged no change yet."
            raise InputError(cause, f"Go on with it: coalboard resume {folder.name}")
        raise InputError(
            f"Run {folder.name} staged no change.",
            "`coalboard generate` and `coalboard audit --fix` stage one if it passes its checks.",
        )
    return folder.name, open_proposal(folder)


def fingerprints_of(
    names: Collection[str | int], run: str, proposal: Proposal, settings: Settings
) -> list[str]:
    """Returns the fingerprint of each named finding, which must have a fix of its own."""
    if not proposal.findings:
        raise InputError(
            f"The change of run {run} is not divided by finding.",
            "Apply it whole, or choose files with --only.",
        )
    folder = Store.of(settings).find_run(run)
    ranked = current_ruling(read_history(folder), folder).ranked
    numbered = {str(number): each.fingerprint for number, each in enumerate(ranked, 1)}
    fixed = ", ".join(number for number in numbered if numbered[number] in proposal.findings)
    mend = f"These findings have a staged fix: {fixed}. `coalboard show {run}` lists them."
    fingerprints: list[str] = []
    for name in names:
        matches = _matches(str(name).strip().lower(), numbered)
        if len(matches) != 1:
            cause = f"{len(matches)} findings match" if matches else "No finding matches"
            raise InputError(f"{cause} {name!r}.", mend)
        if not matches <= set(proposal.findings):
            raise InputError(f"Finding {name} has no staged fix.", mend)
        fingerprints += matches
    return fingerprints


def _matches(name: str, numbered: dict[str, str]) -> set[str]:
    # A short run of digits is always a number, so that a wrong one cannot pick a fingerprint.
    if name in numbered or (name.isdecimal() and len(name) < _SHORTEST_DIGIT_PREFIX):
        return {numbered[name]} if name in numbered else set()
    if name in numbered.values():
        return {name}
    return {each for each in numbered.values() if name and each.startswith(name)}
