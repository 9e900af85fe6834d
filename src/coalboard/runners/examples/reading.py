"""Reads the examples that a task or a docstring states, in their many usual forms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from coalboard.languages.docstrings import read_prompt
from coalboard.languages.literals import Read, read_value, read_whole, skip_space
from coalboard.languages.values import Value, write

_MAX_EXAMPLES = 100
_MAX_ARGUMENTS = 20
_MAX_MATCHES = 5_000

_ARROW = r"(?:={1,2}>|-{1,2}>|[\u279e\u2192\u21d2\u27f6\u27a1\u2794\u21a6])"
_MODAL = r"(?:(?:should|must|shall|will|would|has to|to)\s+)"
_VERB = (
    rf"(?:{_MODAL}?(?:returns?|gives?|yields?|equals?|outputs?|produces?|is|be"
    r"|(?:evaluates?|resolves?) to|results? in)\b:?)"
)
_LINK = re.compile(
    rf"[ \t`*;,:]*(?:(?P<comment>#|//)[ \t]*)?(?:\n[ \t*]*+(?://|#)?[ \t]*+(?={_ARROW}|output:))?"
    rf"(?P<link>{_ARROW}(?: *{_VERB})?|={{1,3}}|(?:it |which )?{_VERB}(?: *{_ARROW})?"
    r"|(?:expected|output|result):?|\|)?[ \t`*]*",
    re.IGNORECASE,
)
_RAISES = re.compile(
    rf"[ \t`;,#/]*(?:{_ARROW}\s*)?{_MODAL}?(?:(?:raises?|throws?)\b(?: an?\b)?[ `]*(\w*Error)?"
    r"|(\w+Error)\b)"
)
_CORRECTION = re.compile(
    rf"[^.\n]{{0,40}}?\b(?:instead of|expected:?|{_MODAL}(?:return|be|give))[ `]+", re.IGNORECASE
)
_LINE_END = re.compile(r"""[ \t`*.,;|]*(?:$|#|//|\*/|\"\"\"|''')""", re.MULTILINE)
_CONTINUED = re.compile(
    r"""[ \t]*[-+*/%^<>&][ \t*]*[\w(]|[\w("'\[]|[.,:]\d|\.\w"""
    # "returns 25 primes" and "is 2 or 3" state no value.
    r"| (?!(?:and|as|because|but|expected|for|in|instead|not|should|since|so|wh\w+|with)\b)[a-z]"
)
_OPERAND = re.compile(r"(?:[\w)\]] ?[-+*/%] ?|\bnot |!)$")
_NAME = re.compile(r"\s*`?([A-Za-z_]\w*)`?\s*[=:](?![=>])")
_BARE_WORD = re.compile(r"\s*([A-Za-z]\w*)(?=\s*[,)])")
_SEPARATOR = re.compile(r"[ \t`]*(?:,\s*(?:and\b)?|and\b|\n(?=\s*(?!(?i:output))\w+\s*[=:]))[ `]*")
_INPUT = re.compile(r"\b(?:inputs?[*` ]*:[*`\s]*|(?:for|given) `?(?=\w+`? ?=))", re.IGNORECASE)
_OUTPUT = re.compile(
    r"[\s`*,;\-]*(?:(?:expected )?(?:output|result|returns?)[*` ]*:"
    rf"|{_ARROW}|[^\n]{{0,60}}?\b(?:output|result|answer|function|it) {_VERB})[\s*`]*",
    re.IGNORECASE,
)
_UNNAMED = re.compile(
    r"(?:^[ \t]*(?:[-*] +|\d+\. +)?|\b(?:e\.g\.|example)[,:]? +)`?(?=[\[({\"'\d-])",
    re.MULTILINE | re.IGNORECASE,
)
_UNNAMED_LINK = re.compile(rf"[ \t`]*(?:{_ARROW}|{_MODAL}?(?:gives?|returns?|yields?)\b)[ \t`]*")
_RESULT_TABLE = re.compile(
    r"^ *\|(?P<inputs>.*)\|[ *`]*(?:expected|output|result|returns?)\b[^|\n]*\| *\n"
    r"[-:| ]+\n(?P<rows>(?: *\|.*\n?)+)",
    re.MULTILINE | re.IGNORECASE,
)
_PROMPT = re.compile(
    r"^[ \t]*>>> ?(?P<source>.*(?:\n[ \t]*\.\.\. .*)*)"
    r"""(?P<output>(?:\n(?![ \t]*(?:>>>|$|\"\"\"|'''|```)).*)*)""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Example:
    """A call and its stated result. `quote` is the line of the text that states it."""

    call: str
    """An expression in the language that was asked for."""
    expected: Value
    line: int
    quote: str
    raises: str = ""
    """The error that the call must raise instead; `Error` stands for any."""
    setup: str = ""
    """The statements of an interactive session that come before the call."""
    output: str | None = None
    """The session's output as text, which a function may print instead of returning."""


@dataclass(frozen=True)
class _ExampleReader:
    text: str
    function: str
    language: str
    parameters: tuple[str, ...] | None

    def example(self, start: int, call: str, expected: Value, raises: str = "") -> Example:
        opening = self.text.rfind("\n", 0, start) + 1
        quote = self.text[opening : start + 400].partition("\n")[0].strip()
        return Example(call, expected, self.text.count("\n", 0, start) + 1, quote, raises)

    def value(self, start: int, *, ends_line: bool = False) -> Read | None:
        """A value that is stated outright, not one that merely starts a formula."""
        read = read_value(self.text, start, self.language)
        if read is None or "\n" in self.text[start : skip_space(self.text, start)]:
            return None
        more_digits = re.match(r"[.,]\d", self.text[read[1] : read[1] + 2])
        if _LINE_END.match(self.text, read[1]) and not more_digits:
            return read
        return None if ends_line or _CONTINUED.match(self.text, read[1]) else read

    def arguments(self, start: int) -> tuple[list[tuple[str, Value]], int]:
        """As many `value` or `name = value` as follow, and where they end."""
        found: list[tuple[str, Value]] = []
        at = end = start
        while len(found) < _MAX_ARGUMENTS:
            name = _NAME.match(self.text, at)
            read = read_value(self.text, name.end() if name else at, self.language)
            read = read or self._bare_word(at)
            if read is None:
                return found, end
            found.append((name[1] if name else "", read[0]))
            end = read[1]
            if not (separator := _SEPARATOR.match(self.text, end)):
                return found, end
            at = separator.end()
        return [], start

    def _bare_word(self, start: int) -> Read | None:
        """Takes `f(abc) => 3` for a string, where `f` has one parameter by another name."""
        word = _BARE_WORD.match(self.text, start)
        alone = self.parameters is not None and len(self.parameters) == 1
        if word and alone and word[1] not in (self.parameters or ()):
            linked = re.match(rf"\) *{_ARROW}", self.text[word.end() : word.end() + 9])
            return (word[1], word.end()) if linked else None
        return None

    def call(self, arguments: list[tuple[str, Value]], *, keywords: bool) -> str:
        named = dict(arguments)
        if self.parameters and set(named) == set(self.parameters):
            arguments = [("", named[name]) for name in self.parameters]
        keywords = keywords and self.language == "python"
        parts = (
            f"{name}=" * bool(name and keywords) + write(value, self.language)
            for name, value in arguments
        )
        return f"{self.function}({', '.join(parts)})"


def read_examples(
    text: str, function: str, language: str, *, unnamed: bool = True
) -> list[Example]:
    """The examples of `function` in the text, in order, each once.

    Forms that name no function (`Input: … Output: …`) count only with `unnamed`.
    """
    reader = _ExampleReader(text, function, language, _parameters(text, function))
    by_call: dict[tuple[str, str], Example] = {}
    lines: set[int] = set()
    forms = (_sessions, _calls, _inputs_and_outputs, _tables) if unnamed else (_sessions, _calls)
    for form in forms:
        found = [each for each in islice(form(reader), _MAX_EXAMPLES) if each.line not in lines]
        lines.update(example.line for example in found)
        for example in found:
            by_call.setdefault((example.setup, example.call), example)
    return sorted(by_call.values(), key=lambda example: example.line)[:_MAX_EXAMPLES]


def _parameters(text: str, function: str) -> tuple[str, ...] | None:
    signature = re.search(rf"\b(?:def|function) +`?{re.escape(function)} *\(([^()]*)\)", text)
    if not signature:
        return None
    flat = re.sub(r"\[.*?\](?:[^,\[]*\])*", "", signature[1])
    return tuple(re.findall(r"(?:^|,)\s*(\w+)", flat))


def _calls(reader: _ExampleReader) -> Iterator[Example]:
    """`f(1) == 2`, `f(1) ➞ 2`, "f(1) should return 2", `f(1) // 2`, a table's row, and so on."""
    text = reader.text
    for match in re.finditer(rf"(?<![\w.$]){re.escape(reader.function)} ?\(", text):
        before = text[max(0, match.start() - 40) : match.start()]
        arguments, end = reader.arguments(match.end())
        end = skip_space(text, end)
        declared = re.search(r"\b(?:def|function) +$", before)
        if not text.startswith(")", end) or declared or _OPERAND.search(before):
            continue
        end += 2 if re.search(r"(?:print|log)\((?:await )?$", before) else 1
        call = reader.call(arguments, keywords=True)
        if raises := _RAISES.match(text, end):
            yield reader.example(match.start(), call, None, raises[1] or raises[2] or "Error")
        elif read := _result(reader, before, end):
            yield reader.example(match.start(), call, read[0])


def _result(reader: _ExampleReader, before: str, start: int) -> Read | None:
    """The value that is stated for the call that ends at `start`. `before` precedes the call."""
    text = reader.text
    if re.search(r"(?:\.e|E)qual\((?:await )?$", before):
        negated = re.search(r"[nN]ot\w*\((?:await )?$", before)
        return reader.value(start + 1) if text.startswith(",", start) and not negated else None
    link = _LINK.match(text, start)
    if link is None:
        return None
    if not link["link"]:
        prompted = re.search(r">+ *(?:await )?$", before)
        bare = link["comment"] or prompted or ":" in link[0]
        at = skip_space(text, link.end()) if prompted else link.end()
        return reader.value(at, ends_line=True) if bare else None
    read = reader.value(link.end())
    # A bug report states the wrong result first: "f(1) returns 3 instead of 2".
    if read and (correction := _CORRECTION.match(text, read[1])):
        another_call = "(" in correction[0]
        return read if another_call else reader.value(correction.end()) or read
    return read


def _inputs_and_outputs(reader: _ExampleReader) -> Iterator[Example]:
    """`Input: … Output: …`, "For x = 1 the output should be 2", and `[1, 2] -> 3` on a line."""
    for opening, link in ((_INPUT, _OUTPUT), (_UNNAMED, _UNNAMED_LINK)):
        for match in islice(opening.finditer(reader.text), _MAX_MATCHES):
            arguments, end = reader.arguments(match.end())
            linked = link.match(reader.text, end)
            fits = reader.parameters is None or len(reader.parameters) == len(arguments)
            if arguments and fits and linked and (read := reader.value(linked.end())):
                yield reader.example(match.end(), reader.call(arguments, keywords=False), read[0])


def _tables(reader: _ExampleReader) -> Iterator[Example]:
    """A Markdown table with a column for each parameter, and the result in the last."""
    for table in _RESULT_TABLE.finditer(reader.text):
        names = [name.strip(" *`") for name in table["inputs"].split("|")]
        known = reader.parameters
        if len(names) != len(known or [""]) or (names[1:] and set(names) != set(known or ())):
            continue
        for row in re.finditer(r"\|(.*)\|", table["rows"]):
            cells = [read_whole(cell.strip(" `"), reader.language) for cell in row[1].split("|")]
            values = [cell[0] for cell in cells if cell]
            if len(values) == len(cells) == len(names) + 1:
                call = reader.call(list(zip(names, values, strict=False)), keywords=False)
                yield reader.example(table.start("rows") + row.start(), call, values[-1])


def _sessions(reader: _ExampleReader) -> Iterator[Example]:
    """Python's `>>>` sessions, in which earlier statements are the setup of later calls."""
    if reader.language != "python":
        return
    setup: list[str] = []
    for match in islice(_PROMPT.finditer(reader.text), _MAX_MATCHES):
        source = re.sub(r"\n[ \t]*\.\.\. ", "\n", match["source"]).strip()
        output = re.split("\"\"\"|'''", match["output"])[0]
        output = "\n".join(line.strip() for line in output.strip().splitlines())
        if (prompt := read_prompt(source)) is None:
            continue
        kind, statement = prompt
        direct = re.search(rf"\b{re.escape(reader.function)}\(", source)
        if kind == "expression" and output and "doctest:" not in source:
            earlier = "\n".join(setup)
            if direct or f"{reader.function}(" in earlier:
                example = reader.example(match.start("source"), statement, None)
                yield from _with_output(replace(example, setup=earlier), output)
        if (kind == "other" or (setup and not direct)) and not output.startswith("Traceback"):
            setup.append(source)


def _with_output(example: Example, output: str) -> Iterator[Example]:
    """The example with the error, value or repr that the output states, unless it is elided."""
    if output.startswith("Traceback"):
        error = re.search(r"^(?:\w+\.)*(\w+)(?::|$)", output, re.MULTILINE)
        yield replace(example, raises=error[1] if error else "Error")
    elif read := read_whole(output, "python") or read_whole(output.split("  #")[0], "python"):
        yield replace(example, expected=read[0], output=output)
    elif "..." not in output and " == " not in example.call:
        first = read_whole(output.partition("\n")[0], "python")
        if first and not example.call.startswith("print("):
            yield replace(example, expected=first[0], output=output)
        else:
            yield replace(example, call=f"repr({example.call})", expected=output, output=output)
