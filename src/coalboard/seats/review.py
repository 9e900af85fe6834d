"""Has the seats review a target unit by unit, and lists what went unreviewed."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from coalboard.domain.replies import Reply, Voice
from coalboard.domain.rulings import Evidence, Finding
from coalboard.domain.target import Target
from coalboard.errors import AwaitingHostError, ModelError
from coalboard.parallel import in_parallel
from coalboard.replies import alleged_defect
from coalboard.run import Run
from coalboard.seats import briefs
from coalboard.seats.group import SeatGroup
from coalboard.seats.lens import Lens
from coalboard.seats.parts import Part
from coalboard.seats.units import Unit, is_too_long_for_seats, room_for_target, split
from coalboard.text import clip, counted

_LENSES_NEEDED = 2
_UNITS_AT_ONCE = 3
_SILENT_UNITS_TO_GIVE_UP = 3
_INSTRUCTION_BYTES = 6_000


def units_for(
    run: Run, target: Target, lenses: Sequence[Lens], known: Sequence[Finding] = ()
) -> list[Unit]:
    """Splits the target into units that fit the context of every lens's model."""
    models = []
    for lens in lenses:
        with contextlib.suppress(ModelError):
            models.append(run.info(lens.name))
    return split(target, room_for_target(models), known)


def first_unit(run: Run, target: Target, lenses: Sequence[Lens]) -> tuple[Unit, list[str]]:
    """As much of the target as one prompt can show, and a note on each part that it cannot."""
    shown, *rest = units_for(run, target, lenses) or [Unit(())]
    note = "{}: too much to show at once; the seats could only read it on request."
    return shown, [note.format(part.label) for unit in rest for part in unit.parts]


@dataclass(frozen=True)
class UnitReview:
    """The seats' reviews of one unit."""

    unit: Unit
    group: SeatGroup

    def unreviewed(self) -> Iterator[str]:
        """Yields a sentence for each lost finding, and each part with too few usable reviews."""
        for seat in (seat for seat in self.group.seats if seat.lost_a_finding):
            yield f"{self.unit.paths[0]}: {seat.name} reported a finding that could not be read."
        for part in self.unit.parts:
            reviews = sum(_has_reviewed(voice.reply, part) for voice in self.group.voices)
            if reviews < _LENSES_NEEDED:
                yield (
                    f"{part.label}: {counted(reviews, 'lens', 'lenses')} gave a usable review,"
                    f" and {_LENSES_NEEDED} are needed."
                )


@dataclass
class Review:
    """The seats' reviews of a whole target."""

    run: Run
    target: Target
    sources: tuple[str, ...]
    to_fix: Sequence[Finding] | None
    units: list[UnitReview] = field(default_factory=list)
    unreviewed: list[str] = field(default_factory=list)

    @property
    def voices(self) -> list[Voice]:
        return [voice for review in self.units for voice in review.group.voices]

    def unexplained_fixes(self) -> list[str]:
        """A sentence for each seat that handed in a fix outside any finding."""
        fixers = (v for v in self.voices if any(code.language == "diff" for code in v.reply.code))
        return [f"{voice.seat} handed in a fix, with no finding to judge." for voice in fixers]

    def claims_in_prose(self) -> list[str]:
        """A sentence for each review that reports a defect in prose, and has no finding."""
        return [
            f'{voice.seat} wrote "{clip(claim, 300)}", with no finding to judge.'
            for voice in self.voices
            if not voice.reply.findings and (claim := alleged_defect(voice.reply.prose))
        ]

    def review_units(
        self,
        lenses: Sequence[Lens],
        known: Sequence[Finding],
        review_unit: Callable[[UnitReview], Evidence],
    ) -> list[Evidence]:
        """Returns the evidence that `review_unit` gathers on each unit, the riskiest first.

        Several units are reviewed at once only while the caps allow them all.
        """
        units = units_for(self.run, self.target, lenses, known)
        found: list[Evidence] = []
        waiting_for_host = None
        while units and not (stop := self._reason_to_stop(lenses, waiting_for_host is not None)):
            width = _UNITS_AT_ONCE if self._affords_several(lenses, units) else 1
            wave, units = [self._unit_review(unit) for unit in units[:width]], units[width:]
            self.units += wave
            try:
                found += in_parallel(review_unit, wave, limit=None)
            except AwaitingHostError as error:
                waiting_for_host = error
        if waiting_for_host:
            raise waiting_for_host
        self.unreviewed += [gap for review in self.units for gap in review.unreviewed()]
        for part in (part for unit in units for part in unit.parts):
            self.unreviewed.append(f"{part.label}: not reviewed. {stop}")
        too_long = (
            f"{path}: so long that only the gates read it. Name it, or exclude it."
            for path in self.target.scope
            if is_too_long_for_seats(self.target, path)
        )
        return [Evidence(gaps=tuple(too_long)), *found]

    def _unit_review(self, unit: Unit) -> UnitReview:
        brief = briefs.for_review(self.target, unit, self.sources, self.to_fix)
        return UnitReview(unit, SeatGroup(self.run, brief))

    def _reason_to_stop(self, lenses: Sequence[Lens], awaiting_host: bool) -> str | None:
        if not any(self.run.has_model(lens.name) for lens in lenses):
            return "There is no model."
        latest = self.units[-_SILENT_UNITS_TO_GIVE_UP:]
        silent = sum(not review.group.voices for review in latest)
        if silent == _SILENT_UNITS_TO_GIVE_UP and not awaiting_host:
            return self.run.cut_short or "The seats gave nothing usable on the units before it."
        return None

    def _affords_several(self, lenses: Sequence[Lens], units: Sequence[Unit]) -> bool:
        size = _INSTRUCTION_BYTES + max(unit.size for unit in units[:_UNITS_AT_ONCE])
        calls = 2 * _UNITS_AT_ONCE * len(lenses)
        return bool(self.units) and all(
            self.run.has_model(lens.name) and self.run.affords(lens.name, size, calls)
            for lens in lenses
        )


def _has_reviewed(reply: Reply, part: Part) -> bool:
    """Whether the reply lists the part as reviewed, or has a finding in it."""
    if reply.has_unreadable_finding:  # That finding may be about this part.
        return False
    if not part.text:  # A deleted or merely renamed file has no lines for a seat to list.
        return True
    text = " ".join(part.text.split())
    return any(map(part.is_named_by, reply.reviewed or ())) or any(
        part.is_named_by(each.path) and " ".join(each.quote.split()) in text
        for each in reply.findings
    )
