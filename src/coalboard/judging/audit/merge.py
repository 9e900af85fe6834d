"""Groups the cases that show one defect: findings that cure each other are one finding."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product

from coalboard.domain.rulings import Evidence, Finding
from coalboard.judging.audit.cases import Case
from coalboard.judging.audit.change import Change
from coalboard.judging.audit.findings import test_of
from coalboard.judging.audit.reports import applied
from coalboard.judging.audit.running import ReproductionRunner
from coalboard.judging.audit.verify import FindingVerifier
from coalboard.parallel import in_parallel


def group_by_defect(cases: Sequence[Case], verifier: FindingVerifier) -> list[list[Case]]:
    """Each case is in exactly one group. Within a group, the order of `cases` is kept."""
    seats = sorted({case.seat for case in cases})
    groups = {case: {case} for case in cases}

    def has_seat(case: Case, seat: str) -> bool:
        return any(each.seat == seat for each in groups[case])

    def twins(anywhere: bool, case: Case) -> list[Case]:
        def is_twin(other: Case) -> bool:
            is_due = (
                not has_seat(other, case.seat) if anywhere else case.shares_function_with(other)
            )
            return is_due and _is_twin(case, other)

        nearby = (verifier.fixes_near(case, seat) for seat in seats if not has_seat(case, seat))
        found = (next(filter(is_twin, near), None) for near in nearby)
        loose = (
            other
            for other in cases
            if case.is_loose and other.is_loose and case.shares_function_with(other)
        )
        repeats = (
            other
            for other in verifier.fixes_near(case, case.seat)
            if not case.distance_to(other) and case.fix != other.fix
            if case.is_cured_by(other.fix) and other.is_cured_by(case.fix)
        )
        return [*filter(None, found), *loose, *repeats]

    # Most twins are in one function. Pairing those first leaves few to try elsewhere.
    for anywhere, seat in product((False, True), seats):
        failing = [case for case in cases if case.fails and case.seat == seat]
        for case, others in zip(
            failing, in_parallel(partial(twins, anywhere), failing), strict=True
        ):
            # A finding whose own test shows nothing joins one defect, and links no two.
            for other in (each for each in others if each.fails or len(groups[each]) == 1):
                joined = groups[case] | groups[other]
                groups.update(dict.fromkeys(joined, joined))
    distinct = {id(group): group for group in groups.values()}.values()
    return [[case for case in cases if case in group] for group in distinct]


def _is_twin(case: Case, other: Case) -> bool:
    if not case.is_cured_by(other.fix):
        return False
    if other.is_cured_by(case.fix):
        return True
    # Where one of the two has no working test or fix, their place has to decide.
    return not (other.fails and case.is_cured_by_own_fix) and case.shares_function_with(other)


def merge_units(units: Sequence[Evidence], runner: ReproductionRunner) -> Evidence:
    """The evidence of all units, with a defect that several of them report shown once."""

    def cures(fix: Change, finding: Finding) -> bool:
        test = test_of(finding)
        runs = (runner.run(test, finding.path, each) for each in (Change(), fix)) if test else ()
        return [each.outcome for each in runs] == ["failed", "passed"]

    found = [(finding, n) for n, unit in enumerate(units) for finding in unit.findings]
    kept: list[tuple[Finding, int, Change | None]] = []
    for finding, unit in sorted(found, key=lambda pair: pair[0].rank):
        fix = applied(finding.patch or finding.unchecked_fix, runner.project, finding.path)
        for index, (first, its_unit, its_fix) in enumerate(kept):
            if not (fix and its_fix and its_unit != unit and _places(fix) & _places(its_fix)):
                continue
            if cures(fix, first) and cures(its_fix, finding):
                seats = tuple(sorted({*first.seats, *finding.seats}))
                both = replace(first, seats=seats, evidence=first.evidence + finding.evidence)
                kept[index] = both, its_unit, its_fix
                break
        else:
            kept.append((finding, unit, fix))
    return replace(sum(units, Evidence()), findings=tuple(finding for finding, _, _ in kept))


@lru_cache(maxsize=1024)
def _places(fix: Change) -> frozenset[tuple[str, str]]:
    """The functions and the lines that a fix alters, each with its file."""
    return frozenset(
        (part.path, name)
        for part in fix.parts
        for name in (*part.removed, *(function.name for function in part.functions))
    )
