"""Python's syntax, and ruff's rules for bugs and security. No rule here is about style."""

import importlib
import json
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from coalboard.domain.rulings import Finding, FindingStatus, Severity
from coalboard.judging.gates._gate import PARSED_NAME, Category, File, Gate, Project, Rule
from coalboard.judging.gates._malformed import malformed
from coalboard.judging.gates.timing.secrecy import words

_CODES: dict[tuple[FindingStatus, Severity, Category], str] = {
    # Python refuses these, or raises whenever the line runs.
    ("verified", "high", "correctness"): "F404 F407 F501 F502 F503 F505 F506 F507 F508 F509 F521 "
    "F524 F525 F621 F622 F701 F702 F706 F707 PLE0115 PLE0117 PLE0118 PLE1132 PLE1700 B016",
    ("verified", "medium", "correctness"): "F631 F634",
    ("suspected", "high", "correctness"): "F821 F823 PLE0101 PLE0241 PLE0643",
    ("suspected", "medium", "correctness"): "F601 F632 F633 F704 F822 F901 B002 B003 B006 B012 "
    "B020 B025 B029 B030 B031 B032 B035 B039 PLE0100 PLE0302 PLE0303 PLE0304 PLE0307 PLE0604 "
    "PLE0605 PLE1142 PLE1205 PLE1206 PLE1300 PLE1307",
    ("suspected", "low", "correctness"): "F811 B005 B015 B023 ASYNC210 ASYNC251 S113",
    ("suspected", "high", "security"): "S201 S307 S323 S501 S506 S507 S602 S605 S608 PLE2502",
    ("suspected", "medium", "security"): "S102 S103 S105 S106 S107 S202 S301 S302 S303 S304 S305 "
    "S306 S311 S324 S502 S505 S609 S701",
}
_REASONS = {
    "verified": "Ruff's rule is exact: the code cannot work as written.",
    "suspected": "It matches one of ruff's patterns. Nothing was run.",
}
_RULES = {
    code: Rule(f"ruff:{code}", status, severity, category, _REASONS[status])
    for (status, severity, category), codes in _CODES.items()
    for code in codes.split()
}
_NEED_WHOLE_FILE = (
    "F404",
    "F701",
    "F702",
    "F704",
    "F706",
    "F811",
    "F821",
    "F822",
    "F823",
    "PLE0117",
    "PLE1142",
)
_HARMFUL_ONLY_FOR_SECRETS = ("S303", "S311", "S324")
_SECRET_WORDS = re.compile(
    r"\b(?:secret|password|passwd|otp|salt|nonce|csrf|(?:api|session|reset) (?:key|id|code)"
    r"|(?:generate|new|make|create|auth|access|reset|session) token)\b"
)
_PLACEHOLDER_VALUE = re.compile(r"""=\s*["'](?:[^"'\w]*|[A-Z_]+|[a-z_]{0,5}|<.*>|.*://.*)["']""")
_NEWEST_PYTHON = "py315"
_SECONDS = 300


class _Report(NamedTuple):
    line: int
    code: str
    message: str


class Lint(Gate):
    name = "Python syntax and lint"
    languages = ("python",)

    def finish(self) -> Iterator[Finding]:
        for path, reports in sorted(self._reports(self.paths).items()):
            file = self.project.file(path)
            if errors := [report for report in reports if report.code not in _RULES]:
                yield from self._syntax_error(file, min(errors, key=lambda error: error.line))
            else:
                yield from self._findings(file, reports)

    def _reports(self, paths: list[str]) -> dict[str, list[_Report]]:
        """Ruff's reports by path. A batch that crashes ruff is halved to find the cause."""
        if (reports := _ruff(self.project, paths)) is not None:
            return reports
        if middle := len(paths) // 2:
            return self._reports(paths[:middle]) | self._reports(paths[middle:])
        self.skip(paths[0], "it crashes ruff")
        return {}

    def _findings(self, file: File, reports: list[_Report]) -> Iterator[Finding]:
        for line, code, message in reports:
            if self._is_relevant(file, code, line):
                rule = _RULES[code]
                if file.is_test:  # Tests misuse things on purpose.
                    rule = rule.doubted(_REASONS["suspected"], "high" if code == "F821" else "low")
                claim = re.sub(r" (?:from|on) line \d+", "", message)
                yield file.finding(rule, line, f"{claim.rstrip('.')}.")

    def _syntax_error(self, file: File, report: _Report) -> Iterator[Finding]:
        """A finding if Python refuses the file too. Ruff may know newer syntax than Python does."""
        line, _, why = report
        try:
            compile(file.module, PARSED_NAME, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if isinstance(error, SyntaxError) and (error.lineno == line or "closed" in error.msg):
                line, why = error.lineno or line, error.msg
            yield from malformed(self, file, "Python", line, why)
        else:
            self.skip(file.path, f"ruff cannot parse it ({why})")

    def _is_relevant(self, file: File, code: str, line: int) -> bool:
        """False for a report that is known to be harmless in this place."""
        if self.project.fragments and code in _NEED_WHOLE_FILE:
            return False
        if code == "B015":
            return "raises" not in " ".join(file.lines[max(0, line - 3) : line]).lower()
        if code == "F821":  # A package's submodules are bound in it unseen.
            return not file.lines[line - 1].lstrip().startswith("del ")
        if file.is_test and _RULES[code].status == "suspected":
            return False
        if code in _HARMFUL_ONLY_FOR_SECRETS:
            above = reversed(file.lines[:line])
            opening = next((text for text in above if re.match(r"\s*(async )?def ", text)), "")
            return bool(_SECRET_WORDS.search(words(f"{opening} {file.lines[line - 1]}")))
        return not (code in ("S105", "S106", "S107") and _is_no_credential(file.lines[line - 1]))


def _is_no_credential(line: str) -> bool:
    """True for a line such as `token == "("`, which ruff mistakes for a password."""
    says_only_token = not re.search(r"pass|pwd|secret|api|auth|access", line, re.IGNORECASE)
    looks_random = re.search(r"""["'](?=[^"']*\d)[\w-]{12,}["']""", line)
    return bool(_PLACEHOLDER_VALUE.search(line)) or (says_only_token and not looks_random)


def _ruff(project: Project, paths: list[str]) -> dict[str, list[_Report]] | None:
    """Ruff's reports on copies of the files, by path. None if it crashes."""
    program = importlib.import_module("ruff").find_ruff_bin()  # The package has no types.
    options = "--isolated --no-cache --no-respect-gitignore --ignore-noqa --exit-zero"
    command = [program, "check", *options.split(), "--output-format=json"]
    command += [f"--target-version={_NEWEST_PYTHON}", f"--select={','.join(_RULES)}", "."]
    with tempfile.TemporaryDirectory(prefix="coalboard-ruff-") as folder:
        for index, path in enumerate(paths):
            copy = Path(folder, str(index), _name_for_ruff(path))
            copy.parent.mkdir()
            copy.write_text(project.read(path), encoding="utf-8", errors="replace")
        done = subprocess.run(command, cwd=folder, env={}, capture_output=True, timeout=_SECONDS)
    if done.returncode < 0 or b"panicked" in done.stderr.lower():
        return None
    if done.returncode:
        raise ChildProcessError(done.stderr.decode(errors="replace")[:300].strip())
    reports = defaultdict(list)
    for each in json.loads(done.stdout):
        path = paths[int(Path(each["filename"]).parent.name)]
        reports[path].append(_Report(each["location"]["row"], each["code"], each["message"]))
    return reports


def _name_for_ruff(path: str) -> str:
    """A neutral file name, with the parts of the real one that change ruff's rules."""
    if Path(path).name == "__init__.py":
        return "__init__.py"
    return "copy.pyi" if path.endswith(".pyi") else "copy.py"


GATE = Lint
