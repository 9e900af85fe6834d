"""Reads and edits the short Python and JavaScript programs with which seats compute a value."""

import ast
import re
from collections.abc import Iterator, Mapping

from coalboard.domain.execution import Job, files_used
from coalboard.domain.replies import Code, Reply
from coalboard.languages import fingerprint_of
from coalboard.languages.python_syntax import parse

MAX_PROGRAMS = 4

NUMBER = re.compile(
    r"(?<![\w.])(?:[0-9][0-9_]*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?(?=n?(?![\w.]))"
    r"|(?<=[0-9]\.[0-9]{2}\.)[0-9]{4}\b"
)
"""A number as source code spells it, or the year of a date such as 02.03.2026."""
SHORT_STRING = re.compile(r"""(['"])([^'"\\\n]{2,200})\1""")
COMMENT = re.compile(r"(?:^|[ \t])#.*|^[ \t]*//.*", re.MULTILINE)
LOOP_OR_CALL = re.compile(r"\b(?:for|while)\b|(?<!print)(?<!console\.log)(?<=\w)\(")
PRINTS = re.compile(r"\bprint\(|console\.log\(|stdout")
JOINS_WITH_COMMAS = re.compile(
    r"""['"],['"](?:\.join| ?\+)|(?:sep ?= ?|join\()['"],['"]|\},\$?\{"""
)

# What a program's output or its error may hold.
NULLS = ("None", "undefined", "null")
FAILED_ASSERTION = "AssertionError"
UNDEFINED_NAME = re.compile("NameError|ReferenceError")
MISSING_MODULE = re.compile(r"No module named \S+|Cannot find (?:module|package) \S+")

_REPR = re.compile(r"\b(?:np\.\w+|Decimal)\('?([^()']+)'?\)|\bFraction\((-?\d+), (\d+)\)")
_STRING = re.compile(r"""(?<!["'])(["'])([^"'\n]+)\1""")
_WORDING = re.compile(r"(\{[^{}]*\})|[^{}]")
_TOKEN = re.compile(
    r"""(?P<quote>["'`])(?P<text>.*?)(?P=quote)|#.*|^\s*//.*|;\s*//.*"""
    r"|(?P<date>\bdate(?:time)?\(\s*\d{4},\s*\d+,\s*\d+)"
    r"|(?<![\w.])(?P<number>\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)",
    re.MULTILINE,
)


def programs_of(reply: Reply) -> list[Code]:
    """The last few fences of the reply that can be run, with non-breaking spaces mended."""
    runnable = [
        Code(code.language, code.source.replace("\u00a0", " "), code.path)
        for code in reply.code
        if code.language in ("python", "javascript")
    ]
    return [] if reply.abstains else runnable[-MAX_PROGRAMS:]


def job_for(program: Code, files: Mapping[str, str]) -> Job:
    """The job that runs the program beside those of the files that it uses."""
    used = files_used(program.source, files)
    if program.language == "python":
        return Job("python", _with_printed_result(program.source), used)
    return Job("javascript", program.source, used)


def program_fingerprint(program: Code) -> str:
    """A text that is equal for programs that differ only in names, comments, labels and layout."""

    def without_wording(string: re.Match[str]) -> str:
        is_data = re.fullmatch(r"[\d.]+", string[2])
        return string[0] if is_data else string[1] + _WORDING.sub(r"\1", string[2]) + string[1]

    return fingerprint_of(_STRING.sub(without_wording, program.source), program.language)


def spelled_values(source: str) -> Iterator[str]:
    """The numbers, date constructors and strings of one figure that a program spells out."""
    for token in _TOKEN.finditer(source):
        if token["number"]:
            yield token["number"].replace("_", "")
        elif token["date"] or re.fullmatch(r"[$€£]?\d[^{}%]{0,24}%?", token["text"] or ""):
            yield token["date"] or token["text"]
        for interpolated in re.findall(r"\{([^{}:]*)", token["text"] or ""):
            yield from spelled_values(interpolated)


def without_reprs(output: str) -> str:
    """The output with `Decimal('2.5')` as 2.5, `Fraction(1, 3)` as 1/3, and NumPy's alike."""
    return _REPR.sub(lambda match: match[1] or f"{match[2]}/{match[3]}", output)


def _with_printed_result(source: str) -> str:
    """The program, printing its last bare expression as a notebook would, if it prints nothing."""
    match None if "print" in source or "stdout" in source else parse(source):
        case ast.Module([*before, ast.Expr(last)]):
            return "\n".join([*map(ast.unparse, before), f"print(({ast.unparse(last)}))"])
    return source


def with_plain_asserts(program: Code) -> str:
    """The source without assertion messages, and with each tolerance test as an equality."""
    if program.language != "python" or (tree := parse(program.source)) is None:
        return program.source
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            node.msg = None
            match node.test:
                case ast.Compare(
                    ast.Call(ast.Name("abs"), [ast.BinOp(a, ast.Sub(), b)])
                ) | ast.Call(ast.Name("isclose") | ast.Attribute(_, "isclose"), [a, b]):
                    node.test = ast.Compare(a, [ast.Eq()], [b])
    return ast.unparse(tree)
