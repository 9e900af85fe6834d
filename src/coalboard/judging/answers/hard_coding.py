"""Whether a program computes its answer from the task, or only prints it.

The test is by execution: change the task's data in the program, and see if its answer moves.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from coalboard.domain.execution import Execution, Job, Lab, Limits
from coalboard.judging.answers.question import Question
from coalboard.judging.answers.types import Answer
from coalboard.judging.figures import Figure, figures_in, read_digits, trimmed, written
from coalboard.languages.programs import (
    COMMENT,
    FAILED_ASSERTION,
    LOOP_OR_CALL,
    NUMBER,
    SHORT_STRING,
)

_NEUTRAL = frozenset(map(Fraction, (0, 1, 100)))
_UNIT_FACTORS = frozenset(map(Fraction, (7, 12, 24, 52, 60, 365, 366, 1000, 1024, 3600, 86_400)))
_OTHER_DIGITS = str.maketrans("123456789", "212567898")
_SINGLE_CHANGES = 6
_PROBE = Limits(cpu_seconds=1.0)


_Change = Callable[[str], str]


def literals(source: str) -> frozenset[Fraction]:
    """The numbers that a program spells out, outside its comments."""
    found = map(read_digits, NUMBER.findall(COMMENT.sub("", source)))
    return frozenset(figure.value for figure in found if figure)


def is_hard_coded(
    job: Job,
    answer: Answer,
    question: Question,
    lab: Lab,
    read: Callable[[Execution], Answer | None],
) -> bool:
    """True if the job's answer does not depend on the task. `read` gives the answer of a run."""

    def run(changed: Job) -> Execution:
        return lab.execute(replace(changed, limits=_PROBE))

    for files in _changed_files(job.files):
        if (other := read(run(replace(job, files=files)))) and str(other) != str(answer):
            return False
    if answer.kind == "number":
        return _is_fixed_number(job, answer.value.figure, question, run, read)
    for change in _changes_for(job.source, str(answer), question):
        probe = run(replace(job, source=change(job.source)))
        other = read(probe)
        # A literal that holds the changed value changes in just the same way.
        spellings = (answer.text, str(answer))
        unmoved = [_comparable(text, answer) for text in (*spellings, *map(change, spellings))]
        has_moved = other and all(
            _comparable(t, answer) not in unmoved for t in (other.text, str(other))
        )
        # A failed assertion shows a dependence too, unless the answer may be just "all passed".
        if has_moved or (FAILED_ASSERTION in probe.stderr and answer.kind != "choice"):
            return False
    return True


def _is_fixed_number(
    job: Job,
    figure: Figure,
    question: Question,
    run: Callable[[Job], Execution],
    read: Callable[[Execution], Answer | None],
) -> bool:
    """`is_hard_coded` for a number. The program's literals often settle it without a run."""
    held = literals(job.source)
    spelled = held | {abs(each.value) for each in figures_in(COMMENT.sub("", job.source))}
    answer_literals = {value for value in spelled if _shows_as(value, figure)}
    inputs = (held & question.given if question.stated else held) - answer_literals
    if not question.stated and not LOOP_OR_CALL.search(job.source):
        inputs &= question.given | _UNIT_FACTORS  # Other figures came from nowhere.
        if not inputs:
            return True
    if not inputs:
        return bool(question.stated or answer_literals)
    # It leaves out most of the task's figures, and holds a long one worked out elsewhere.
    if 2 * len(inputs) < len(question.stated) and any(map(_is_long, held - question.given)):
        return True
    if not answer_literals and (not question.stated or held <= question.given | _NEUTRAL):
        return False  # It holds no number in which to hide an answer.
    ran = False
    for changes in _number_changes(sorted(inputs)):
        probe = run(replace(job, source=_with_numbers(changes, job.source)))
        other = read(probe)
        has_moved = other and figure.value not in {each.value for each in figures_in(other.text)}
        if has_moved or probe.end == "cpu" or FAILED_ASSERTION in probe.stderr:
            return False
        ran |= probe.succeeded
    # Crashes show that the figures were used, but not that they led to one that is spelled out.
    return ran or not answer_literals <= question.given


def _is_long(value: Fraction) -> bool:
    return value.denominator > 1 and len(trimmed(value, 15).replace(".", "").lstrip("0")) > 5


def _shows_as(value: Fraction, figure: Figure) -> bool:
    """Whether the value is the figure's size, or rounds to it at three digits or more."""
    size = replace(figure, value=abs(figure.value))
    return value == size.value or (size.shows_digits(3) and size.is_rounding_of(value))


def _comparable(text: str, answer: Answer) -> list[str]:
    """What to compare of an answer: a date's digits, or else its words and figures."""
    pattern = r"\d+" if answer.kind == "date" else r"\d+(?:\.\d+)?|[^\W\d]+|-(?=\d)"
    parts = [re.sub(r"^0+|\.0+$", "", part) for part in re.findall(pattern, text.lower())]
    return sorted(parts) if answer.kind == "set" else parts


def _changes_for(source: str, answer: str, question: Question) -> Iterator[_Change]:
    """Edits of the task's figures and words, enough of them to flip a yes or a no."""
    held, shown = literals(source), literals(answer)
    is_open = not question.stated and LOOP_OR_CALL.search(source)
    inputs = held if is_open else held & question.given
    if shown <= held and not shown <= question.given:
        inputs -= shown
    few = sorted(inputs)[-_SINGLE_CHANGES:]
    far = [{v: new} for v in few for new in (v + _step(v), 10 * v, *map(Fraction, (1, 2, 4)))]
    for changes in (*_number_changes(sorted(inputs)), *far) if inputs else ():
        yield partial(_with_numbers, changes)
    quoted = dict.fromkeys(
        text for _, text in SHORT_STRING.findall(source) if text in question.text
    )
    for text in [each for each in quoted if re.search(r"[^\W\d]", each)][:_SINGLE_CHANGES]:
        for new in (f"z{text}q", f"a{text}", text[0] * 2):
            yield partial(_with_words, text, new)


def _number_changes(inputs: Sequence[Fraction]) -> Iterator[dict[Fraction, Fraction]]:
    """Small changes to all inputs, then a large one to each, since small ones may cancel out."""
    yield {value: value + rank * _step(value) for rank, value in enumerate(inputs, 1)}
    for value in inputs[-_SINGLE_CHANGES:]:
        yield {value: 2 * value + _step(value)}


def _step(value: Fraction) -> Fraction:
    return Fraction(1) if value.denominator == 1 else value / 100


def _with_numbers(changes: Mapping[Fraction, Fraction], text: str) -> str:
    def change(match: re.Match[str]) -> str:
        figure = read_digits(match[0])
        if figure is None or figure.value not in changes:
            return match[0]
        places = figure.places + 2 if figure.value.denominator > 1 else max(figure.places, 0)
        is_padded = re.match(r"0\d", match[0])
        return written(changes[figure.value], places).zfill(2 if is_padded else 0)

    return NUMBER.sub(change, text)


def _with_words(old: str, new: str, text: str) -> str:
    """Replaces the words between quotes, or anywhere in an answer that has no such quotes."""
    quoted, count = re.subn(rf"""(['"]){re.escape(old)}\1""", lambda m: m[1] + new + m[1], text)
    return quoted if count else re.sub(re.escape(old), lambda _: new, text, flags=re.IGNORECASE)


def _changed_files(files: Mapping[str, str | None]) -> Iterator[dict[str, str]]:
    """The files with other digits, with their second halves cut off, and with one line each."""
    texts = {path: text or "" for path, text in files.items()}
    if texts:
        yield {path: text.translate(_OTHER_DIGITS) for path, text in texts.items()}
        yield {path: text[: text.find("\n", len(text) // 2) + 1] for path, text in texts.items()}
        yield {path: text[: text.find("\n") + 1] for path, text in texts.items()}
