"""Compares what an example did with what its docstring says, ignoring mere spelling."""

import glob
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from coalboard.languages.docstrings import RunnableExample
from coalboard.runners.examples.jobs import ADDRESS, Observation

_ENVIRONMENT_ERRORS = frozenset(
    re.findall(
        r"\w+",
        "ImportError NameError OSError EOFError SyntaxError NotImplementedError MemoryError "
        "SystemExit KeyboardInterrupt Warning",
    )
)
_QUALIFIER = re.compile(r"(?<=[<'])(?:\w+\.)+(?=\w+(?:'>| object| at|\.))")
_FLOAT = re.compile(r"\d+\.\d{10,}")
_PLACEHOLDER = re.compile(r"\.\.\.|…|<[\w -]+>|\b(?:random|varies|may vary|e\.g\.|approx\w*)|[~≈]")


@dataclass(frozen=True)
class ExampleGrade:
    outcome: Literal["right", "wrong", "doubtful", "unknown"]
    why: str = ""

    @property
    def fails(self) -> bool:
        return self.outcome in ("wrong", "doubtful")


def grade(example: RunnableExample, seen: Observation) -> ExampleGrade:
    """Whether the example is right, wrong, doubtful or of unknown outcome, and why."""
    if example.skipped:
        return ExampleGrade("unknown", "it is marked +SKIP")
    result = _grade_error(example, seen) if seen.error else _grade_output(example, seen)
    if result.fails and seen.depends_on:
        return ExampleGrade("unknown", f"its result depends on {seen.depends_on}")
    if result.outcome == "wrong" and example.doubt:
        return ExampleGrade("doubtful", example.doubt)
    is_part = seen.shown.startswith(("[", "(")) and not example.want.startswith(("[", "("))
    if result.outcome == "wrong" and example.informal and is_part and not example.raises:
        return ExampleGrade("doubtful", "The stated value may be one item of the result.")
    return result


def _grade_error(example: RunnableExample, seen: Observation) -> ExampleGrade:
    # Only the type is compared, since a message's wording changes between versions.
    stated = example.raises or example.want
    if set(re.findall(r"\w+", stated)) & set(seen.error_types):
        return ExampleGrade("right")
    if example.want.startswith("Traceback") and not re.search(r"\w", example.raises):
        return ExampleGrade("right")
    if "OutOfTime" in seen.error_types:
        return ExampleGrade("doubtful", "It did not finish, though slow code may still be right.")
    is_unknown_name = seen.raised_by_example and "AttributeError" in seen.error_types
    is_environment = _ENVIRONMENT_ERRORS.intersection((*seen.error_types, *seen.cause_types))
    is_limit = "set_int_max_str_digits" in seen.error
    if not example.want.strip() or is_unknown_name or is_limit or is_environment:
        return ExampleGrade("unknown", f"it cannot run here ({seen.error})")
    if (
        re.search(r"(?i)\b(?:raises?|throws?|error|exception)\b", example.want)
        and not example.raises
    ):
        return ExampleGrade("right")
    return ExampleGrade("wrong")


def _grade_output(example: RunnableExample, seen: Observation) -> ExampleGrade:
    want = example.want.strip()
    if example.raises:
        return ExampleGrade("wrong")
    if seen.closeness == "different" and want == seen.plain and want.isdigit():
        return ExampleGrade("doubtful", "It gives a string where a number is stated.")
    if not want or _is_spelled_alike(want, seen):
        return ExampleGrade("right")
    if seen.closeness == "near":
        return ExampleGrade("doubtful", "The stated number may be rounded.")
    if seen.closeness == "unsure":
        why = "The difference may be one of rounding or spelling, or depend on the machine."
        return ExampleGrade("doubtful", why)
    if seen.closeness == "retyped":
        return ExampleGrade("doubtful", "The contents are as stated, in another type.")
    got = seen.printed + seen.shown
    if seen.used_set and sorted(_word_characters(want)) == sorted(_word_characters(got)):
        return ExampleGrade("unknown", "its result depends on the order of a set")
    if _PLACEHOLDER.search(want) and (seen.closeness != "different" or "#" in want):
        return ExampleGrade("doubtful", "The stated output may be an illustration.")
    if seen.closeness or seen.printed or _shape(want) == _shape(got) or want.isalnum():
        return ExampleGrade("wrong")
    return ExampleGrade("doubtful", "The stated output may describe the value and not spell it.")


def _is_spelled_alike(want: str, seen: Observation) -> bool:
    got = seen.printed + seen.shown
    if seen.closeness == "same" or (want == seen.plain.strip() and not seen.printed):
        return True
    if (want, got.strip()) in (("1", "True"), ("0", "False")):
        return True
    lines = want.replace("<BLANKLINE>", "").split("\n")
    # With no blank line after the output, doctest takes the prose that follows for more of it.
    output = "\n".join(lines[: got.strip().count("\n") + 1])
    rest = lines[got.strip().count("\n") + 1 :]
    stated = ["\n".join(lines)]
    if rest and (seen.shown or re.match(r"\s*(?:```|:\w|[A-Z]\w+:$)", rest[0])):
        stated.append(output)
    stated += [re.sub(r"\s+(?:#|\((?=[a-z]+ )).*", "", text) for text in stated]
    if seen.closeness == "different":
        return any(_fits(text.strip(), got.strip()) for text in stated)
    gots = (got, seen.shown) if seen.shown else (got,)
    return any(_fits(_normal(text), _normal(each)) for text in stated for each in gots)


def _fits(pattern: str, text: str) -> bool:
    """Whether the text is the pattern, in which `...` stands for anything."""
    if "..." not in pattern:
        return pattern == text
    return fnmatchcase(text, "*".join(map(glob.escape, pattern.split("..."))))


def _normal(text: str) -> str:
    """A repr with its quotes, addresses, spaces, long floats and order of keys made uniform."""
    text = _QUALIFIER.sub("", ADDRESS.sub("0x", text.replace('"', "'")))
    text = _FLOAT.sub(lambda match: repr(float(f"{float(match[0]):.10g}")), text)
    text = re.sub(r"\{([^{}]*)\}", lambda m: "{" + ",".join(sorted(_items(m[1]))) + "}", text)
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(re.sub(r"\bu'", "'", text).split()))


def _items(text: str) -> list[str]:
    return [text] if "..." in text else [item.strip() for item in text.split(",")]


def _word_characters(text: str) -> list[str]:
    return re.findall(r"\w", text)


def _shape(text: str) -> str:
    """A repr without its numbers and strings."""
    return re.sub(r"'[^']*'|-?[\d.]+|True|False|None", "_", _normal(text))
