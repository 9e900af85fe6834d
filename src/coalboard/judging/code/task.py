"""Reads a task for code: which functions it asks for, and which tests it states itself."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coalboard.domain.replies import Task
from coalboard.languages.solutions import SolutionLanguage, reader_of
from coalboard.languages.solutions.parts import ANONYMOUS, Expectation, defined_by, used_by
from coalboard.languages.solutions.single_tests import SingleTest, tests_of
from coalboard.languages.solutions.submissions import Submission
from coalboard.languages.values import write
from coalboard.runners.examples.reading import Example, read_examples


@dataclass(frozen=True)
class RequestedCode:
    entry: str
    """The main function or class."""
    others: tuple[str, ...] = ()
    """Further functions that the task asks for."""
    named: bool = True
    """False where the task gives no name, so that each seat chose its own."""
    collaborators: frozenset[str] = frozenset()
    """What the task says is there already. A seat that defines one is only mocking it."""
    method: str = ""
    """The name in the task, where the replies make it a method of the class `entry`."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.entry, *self.others)

    def entry_in(self, submission: Submission) -> str:
        """The reply's own name for the entry, or the empty string."""
        if self.entry in defined_by(submission.statements):
            return self.entry
        if self.named:
            return ANONYMOUS if ANONYMOUS in submission.roots else self.entry
        return next((name for name in submission.roots[::-1] if name not in self.others), "")


def requested_code(
    task: Task, quoted: Submission, submissions: Sequence[Submission]
) -> RequestedCode | None:
    """The functions or classes that the task asks for, or None if no reply defines one."""
    defined = defined_by(each for submission in submissions for each in submission.definitions)
    roots = Counter(name for submission in submissions for name in set(submission.roots))
    tested = sum((submission.test_uses for submission in submissions), Counter[str]())
    given = defined_by(each for each in quoted.statements if not each.is_stub)
    # The mocks beside the tests are included, so that they can be recognised as collaborators.
    callables = defined_by(each for s in submissions for each in s.statements if each.callable)
    asked = frozenset(name for name in defined | callables if _is_named(name, task.text))

    def likelihood(name: str) -> tuple[bool, bool, int, int, str]:
        return name in asked - given, name in asked, roots[name], tested[name], name

    entry = task.entry_point.partition(".")[0] or max(defined | asked, key=likelihood, default="")
    if not entry:
        return None
    # The task may name a function that the replies make a method of a class of their own.
    signatures = (s.name for each in submissions for d in each.definitions for s in d.signatures)
    methods = sorted({name.partition(".") for name in signatures if "." in name})
    named_methods = [each for each in methods if _is_named(each[2], task.text)]
    for owner, _, method in methods:
        wrapped = method == entry and entry not in defined
        if wrapped or (not asked and named_methods == [(entry, ".", method)]):
            return RequestedCode(owner, method=method)
    named = entry in asked or bool(task.entry_point and (asked or entry not in defined))
    solutions = [each.solution(entry) for each in submissions if each.solution(entry)]
    in_every_solution = defined.intersection(*map(defined_by, solutions))
    helpers = used_by(each for code in solutions for each in code if entry in each.defines)
    collaborators = (asked - given - in_every_solution) & (helpers - {entry})
    mocked = {name for each in submissions for name in each.stand_ins(entry)} - given
    collaborators |= mocked.intersection(re.findall(r"\w+", task.text))
    if named:
        others = (asked & defined) - given - collaborators
    else:
        others = frozenset(name for name in in_every_solution if tested[name] and roots[name])
    return RequestedCode(entry, tuple(sorted(others - {entry})), named, collaborators)


def _is_named(name: str, text: str) -> bool:
    """Whether the task uses the word as a name, rather than as English."""
    word = re.escape(name)
    is_identifier = re.search(r"_|[a-z][A-Z]|\d", name)
    marked = rf"\b{word}\(|`{word}`|\b(?:def|function|class|called|named) {word}\b"
    return bool(re.search(rf"\b{word}\b" if is_identifier else marked, text))


def task_tests(
    task: Task,
    quoted: Submission,
    requested: RequestedCode,
    language: SolutionLanguage,
    *,
    is_class: bool,
) -> list[SingleTest]:
    """The task's examples, and any further tests in the code that it quotes."""
    examples = []
    for name in requested.names:
        unnamed = name == requested.entry and not is_class
        examples += read_examples(task.text, name, language, unnamed=unnamed)
    if requested.method:
        instance = reader_of(language).CONSTRUCT.format(f"{requested.entry}()")
        for example in read_examples(task.text, requested.method, language):
            examples.append(replace(example, call=f"{instance}.{example.call}"))
    quotes = {example.quote for example in examples}
    tests = tests_of([quoted], requested.names, language)
    further = [test for test in tests if test.asserts and test.headline not in quotes]
    return [_example_test(example, language) for example in examples] + further


def _example_test(example: Example, language: SolutionLanguage) -> SingleTest:
    call = reader_of(language).AWAITED.format(example.call)
    expected = f"raises {example.raises}" if example.raises else write(example.expected, language)
    return SingleTest(
        text=f"{example.setup}\n{example.call}  →  {expected}".strip(),
        headline=example.quote,
        code=f"{example.setup}\n_see_(0, {call})",
        expectations=(Expectation(0, "equal", (example.expected,)),),
        is_example=True,
        raises=example.raises,
        prints=example.output,
    )
