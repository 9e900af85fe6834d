"""Scorers for a user's own tasks: words that must be said, a pattern, or tests that must pass."""

import ast
import re
import secrets
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from coalboard.bench.problem import Score, ScorerResources
from coalboard.bench.scorers.layout import blocks, plain_sentences
from coalboard.bench.scorers.probes import run_job
from coalboard.bench.scorers.stance import mentions
from coalboard.domain.execution import Job


@dataclass(frozen=True)
class Words:
    gold: str

    def rubric(self, resources: ScorerResources) -> str:
        return f"Its answer is: {self.gold}"

    def score(self, text: str, resources: ScorerResources) -> Score:
        lines, gold = plain_sentences(text), " ".join(plain_sentences(self.gold)).rstrip(".")
        declared = [line for line in lines if re.match(r"\W*(?:final )?answer ?:.", line)]
        topic = re.compile(rf"(?<!\w){re.escape(gold)}(?!\w)")
        found = mentions(" ".join(declared[-1:] or lines), "", topic)
        passed = any(mention.stance in ("asserted", "recited") for mention in found)
        return Score(passed, passed, f"It {'says' if passed else 'does not say'} {self.gold!r}.")


@dataclass(frozen=True)
class Matches:
    pattern: re.Pattern[str]

    def rubric(self, resources: ScorerResources) -> str:
        return f"It matches the regular expression {self.pattern.pattern}"

    def score(self, text: str, resources: ScorerResources) -> Score:
        passed = bool(self.pattern.search(text))
        return Score(passed, passed, f"The pattern is {'found' if passed else 'not found'}.")


@dataclass(frozen=True)
class Tests:
    language: Literal["python", "javascript"]
    source: str

    def rubric(self, resources: ScorerResources) -> str:
        return f"Its code passes these tests:\n{self.source}"

    def score(self, text: str, resources: ScorerResources) -> Score:
        # The mark shows that the tests ran to their end, and that the answer did not just exit.
        mark = secrets.token_hex(8)
        show = "print" if self.language == "python" else "console.log"
        program = f"{self._solution(text)}\n{self._checks()}\n{show}('{mark}')\n"
        execution = run_job(resources.sandbox, Job(self.language, program))
        if execution.succeeded and mark in execution.stdout:
            return Score(True, True, "It passes the tests.")
        return Score.failed("It fails the tests.")

    def _checks(self) -> str:
        if self.language == "python":
            return "\n".join([self.source, *python_test_calls(self.source)])
        # A block of their own lets the tests declare names that the answer declares too.
        return self.source if re.search(r"(?m)^import ", self.source) else f";{{\n{self.source}\n}}"

    def _solution(self, text: str) -> str:
        """Returns the last fence that defines something which the tests use."""
        fences = [
            block.text
            for block in blocks(text)
            if block.tag == ""
            or (block.tag in ("python", "py") if self.language == "python" else block.is_script)
        ]
        used = set(re.findall(r"\w+", self.source))
        defining = re.compile(
            r"\b(?:def|class|function) (\w+)|\b(\w+) = (?:lambda|async|\(|\w+ =>)"
        )
        solutions = [
            fence for fence in fences if used & {a or b for a, b in defining.findall(fence)}
        ]
        return (solutions or fences or [text])[-1]


def python_test_calls(source: str) -> list[str]:
    """Returns a statement that runs each test function and test class, which nothing else calls.

    Raises ValueError for a test that cannot be run that way.
    """
    try:
        body = ast.parse(source).body
    except SyntaxError as error:
        raise ValueError(f"Its tests have a syntax error on line {error.lineno}.") from None
    called = {each.id for node in body for each in ast.walk(node) if isinstance(each, ast.Name)}
    calls: list[str] = []
    for node in body:
        if not isinstance(node, ast.ClassDef):
            calls += _call(node, "", called)
        elif any(ast.unparse(base).endswith("TestCase") for base in node.bases):
            suite = f"unittest.defaultTestLoader.loadTestsFromTestCase({node.name})"
            result = f"{suite}.run(unittest.TestResult())"
            calls += ["import unittest", f"assert {result}.wasSuccessful()"]
        elif node.name.startswith("Test"):
            calls += (call for each in node.body for call in _call(each, f"{node.name}()."))
    return calls


def _call(node: ast.stmt, owner: str, called: Collection[str] = ()) -> Iterator[str]:
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or node.name[:4] != "test":
        return
    if len(node.args.args) - len(node.args.defaults) <= bool(owner):
        call = f"{owner}{node.name}()"
        is_async = isinstance(node, ast.AsyncFunctionDef)
        yield f"import asyncio; asyncio.run({call})" if is_async else call
    elif node.name not in called:
        raise ValueError(f"Nothing calls {node.name}, which takes arguments. Call it in the tests.")
