"""Gathers the examples that a source file's own documentation states, without running it."""

import re
from collections.abc import Collection
from dataclasses import replace

from coalboard.languages import language_for
from coalboard.languages.docstrings import Docstring, PythonFile, RunnableExample
from coalboard.languages.files import language_of
from coalboard.languages.values import is_writable, write
from coalboard.runners.examples.jobs import Suite
from coalboard.runners.examples.reading import read_examples

_CONDITION = (
    r"wrong|incorrect|bad|buggy|formerly|previously|used to|old|legacy|todo|planned|future"
    r"|assum\w+|suppos\w+|if|when|after|with"
)
_UNDER_A_CONDITION = re.compile(
    rf"\b(?:{_CONDITION}|given)\b.{{0,200}}:[ \t]*\n"
    r"(?:(?![ \t*]*(?:for )?examples?:? *\n).*\n?)*+",
    re.IGNORECASE,
)
_HAS_CONDITION = re.compile(
    rf"\b(?:{_CONDITION}|unless|where|while|not|never|might|may|could|would|instead|otherwise|or"
    r"|before|since|until|only|on)\b",
    re.IGNORECASE,
)
_STRING = re.compile(r"""(["']).*?\1""")
_STATES_A_RESULT = re.compile(
    r"\)[`;]?\s*(?:\* *)?(?:[-=→➞⇒#:]|//|(?:should|must|is|\w+s)\b)"
    r"|(?i:input[s* ]*:|output|result should)|[-=]>"
)
_UNNAMED = "The example does not name the function, and may mean another."
_ESCAPED = "The docstring is not raw, so a doubled backslash may stand for one or for two."


def may_hold_examples(text: str) -> bool:
    """False for most files without examples, which spares them a parse."""
    return ">>>" in text or bool(_STATES_A_RESULT.search(text))


def read_python_suite(file: PythonFile, paths: Collection[str]) -> Suite:
    """The examples in the file's docstrings. `paths` are those of the whole project."""
    groups, unreadable = [], []
    for each in file.docstrings():
        found = _groups(each)
        if found and each.is_stub:
            unreadable.append((each.line, "the function has no body"))
        elif each.sessions is None and not found:
            unreadable.append((each.line, "doctest cannot parse the docstring"))
        else:
            groups += found
    folder, name = file.import_path(paths)
    return Suite(file.path, tuple(groups), folder, name, file.stubs(), tuple(unreadable))


def read_script_suite(path: str, text: str) -> Suite:
    """The examples in the comments above the functions of JavaScript or TypeScript."""
    language, data, groups = language_for(path), text.encode(), []
    for function in language.functions(text) if language else ():
        if function.doc and function.name == function.short_name:
            start = data.rfind(function.doc.partition("\n")[0].encode(), 0, function.span[0])
            line = data.count(b"\n", 0, max(start, 0)) + 1
            groups.append(_informal_examples(function.doc, line, function.name, "javascript"))
    return Suite(path, tuple(filter(None, groups)))


def read_passage_suite(
    passage: str, function: str, path: str, text: str, paths: Collection[str]
) -> Suite:
    """The examples that a passage of a document gives for a function of this file."""
    if language_of(path) != "python":
        return Suite(path, (_informal_examples(passage, 1, function, "javascript"),))
    file, examples = PythonFile(path, text), _informal_examples(passage, 1, function, "python")
    return Suite(path, (examples,), *file.import_path(paths), file.stubs())


def _informal_examples(
    text: str, first_line: int, function: str, language: str, parameters: str = ""
) -> tuple[RunnableExample, ...]:
    """Examples such as `f(2) => 4`, but none that the words around them make conditional."""
    if not may_hold_examples(text):
        return ()
    text = _UNDER_A_CONDITION.sub(lambda match: "\n" * match[0].count("\n"), text)
    # The signature tells the reader what the parameters are, for forms that name no function.
    opening = f"def {function}({parameters})\n" if parameters else "\n"
    cases = []
    for example in read_examples(opening + text, function, language, unnamed=bool(parameters)):
        words = _STRING.sub("", example.quote.strip("\"'"))
        if example.setup or _HAS_CONDITION.search(words.partition("#")[0]):
            continue
        # In a sentence, "a second f() raises" may tell of a state and not of an input.
        needs_own_line = example.raises or example.call == f"{function}()"
        if needs_own_line and not re.match(rf"\W*(?:@example +)?{re.escape(function)}\b", words):
            continue
        if is_writable(example.expected) and example.call.startswith(f"{function}("):
            line = first_line + example.line - 2
            want = "" if example.raises else write(example.expected, language)
            call = _as_written(example.call, example.quote, function)
            is_call = re.search(rf"(?i){re.escape(function)} ?\(|input|\bfor\b|\|", example.quote)
            raises = "Exception" if example.raises == "Error" else example.raises
            doubt = None if is_call else _UNNAMED
            cases.append(RunnableExample(line, call, want, raises, informal=True, doubt=doubt))
    return tuple(cases)


def _as_written(call: str, quote: str, function: str) -> str:
    """The call in its author's spelling, which baselines know it by, if that is valid code."""
    start = quote.find(f"{function}(")
    for end in (match.end() for match in re.finditer(r"\)", quote) if 0 <= start < match.end()):
        written = quote[start:end]
        if re.sub(r"""[\s"']""", "", written) == re.sub(r"""[\s"']""", "", call):
            is_quoted_alike = len(re.findall("[\"']", written)) == len(re.findall("[\"']", call))
            return written if is_quoted_alike else call
    return call


def _groups(doc: Docstring) -> list[tuple[RunnableExample, ...]]:
    """The session and the other examples. A bare `>>> f(1) == 2` is read as an informal one."""
    by_line, session = {}, []
    if doc.function:
        informal = _informal_examples(doc.written, doc.line, doc.function, "python", doc.parameters)
        for case in informal:
            is_ambiguous = "\\\\" in case.source + case.want and not doc.is_raw
            by_line[case.line] = replace(case, doubt=_ESCAPED) if is_ambiguous else case
    for case in doc.sessions or ():
        stated = by_line.pop(case.line, None)
        session.append(stated if stated and not (case.want or case.skipped) else case)
    return [group for group in (tuple(session), tuple(by_line.values())) if group]
