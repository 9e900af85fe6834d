"""Finds the whole answer in a program's output or in a reply's prose."""

import re
from dataclasses import replace
from itertools import takewhile

from coalboard.judging.answers.question import Question
from coalboard.judging.answers.types import Answer, AnswerType, parse, same
from coalboard.judging.figures import figures_in, find_figures
from coalboard.languages.programs import NULLS, without_reprs

LONGEST_ANSWER = 20_000
_LONGEST_SENTENCE = 2000
_LINES = 40
_SHORT_WORDS = 12
_BOXED = re.compile(r"\\(?:boxed|fbox)\{((?:[^{}]|\{(?:[^{}]|\{[^{}]{0,99}\}){0,99}\}){1,300})\}")
_LABEL = re.compile(
    r"(?:\b(?:answer|antwort|respuesta)\b"
    r"[*_ ]{0,4}(?:\([^()\n]{0,40}\))?[*_]{0,2}(?:[:=]|\bis\b)|^A:"
    r"|^####(?= ?[-$\d.,]+$))"
    r"[\s*_:]{0,20}(?=(.*))",
    re.IGNORECASE | re.MULTILINE,
)
_CONCLUDING = frozenset({"result", "total", "final", "rounded", "ergebnis", "resultado"})
_INCREASE = re.compile(r"(?i)\b(?:profit|gain(?:ed)?|increased?|surplus)\b")
_DECREASE = re.compile(r"(?i)\b(?:los[st]|decreased?|deficit)\b")
_ASIDE = re.compile(r"\([^()]*\)")
_LEADS_TO_VALUE = re.compile(r"[=≈]|:(?!\d\d\b)|\\approx|->|\b(?:is|be|are|equals)\b")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_NAMED = re.compile(r"([^\W\d][^:=\n]{0,120}?)(?::\s+|\s*[=≈]\s*)(\S.*)")
_INEQUALITY = re.compile(r"[^:=]*[<>!]= ?\S+(?: \D*)?$")
_SAID = re.compile(r"([^\W\d][^:=\n]{0,120}) (?:is|are|be|ist|sind|beträgt|es|son) (.*\d.*)")
_CLAUSE_END = re.compile(r"[,;.:] | [(\u2013\u2014-]")
_NO_AMOUNT = re.compile(r"\b\d{1,4}([./-])\d{1,4}\1\d{1,4}\b|\b\d\d?:\d\d\b")


def marked_answer(prose: str) -> str:
    """What follows the last `Answer:`, or stands in the last box. Empty if there is neither."""
    marks = [*_LABEL.finditer(prose), *_BOXED.finditer(prose)]
    return max(marks, key=re.Match.start)[1].strip() if marks else ""


def is_short(answer: str) -> bool:
    """Whether the text has few enough words to be a value rather than an explanation."""
    return len(re.findall(r"(?<!\S)[^\W\d]+(?=\s)", answer)) <= _SHORT_WORDS


def stated_answer(prose: str, question: Question) -> Answer | None:
    """The answer that prose gives: the marked one, or else a value in its last lines."""
    marked = marked_answer(prose)
    if marked and (answer := _in_prose(marked, question, is_marked=True)):
        return answer
    if marked and marked in prose[-len(marked) - _LONGEST_SENTENCE // 20 :]:
        return None
    return next(filter(None, (_in_prose(line, question) for line in _lines(prose)[:-4:-1])), None)


def printed_answer(output: str, question: Question, prose: str = "") -> Answer | None:
    """The answer that a program printed, or None if it printed no value.

    The prose may point to one line of several. Otherwise lines of one form are one list. Output
    that no type can read comes back whole, as the base type.
    """
    lines = _lines(output)
    if not lines or lines[-1] in NULLS:
        return None
    marks = list({mark[1] for mark in _LABEL.finditer("\n".join(lines)) if mark[1]})
    if len(marks) == 1 and not _ends_in_a_list(lines):
        lines = marks
    whole = "\n".join(_answer_lines(lines, question))
    shown = whole or lines[-1]
    answer = _read(whole, question) or Answer(AnswerType(question), shown, shown)
    stated = _whole(marked_answer(prose), question) if len(lines) > 1 else None
    if stated and not same(stated, answer):
        others = (_read(text, question) for text in ("\n".join(lines), *lines[:-_LINES:-1]))
        return next((other for other in others if other and same(stated, other)), answer)
    return answer


def is_part_of(printed: Answer, prose: str, question: Question) -> bool:
    """Whether the program printed only a part of the reply's marked answer, as one of two roots."""
    marked = marked_answer(prose)
    stated = _whole(marked, question)
    sorts = {each.kind.replace("set", "list") for each in (printed, stated) if each}
    is_rival = len(sorts) == 1 and sorts != {"choice"}  # Then the program overrules the prose.
    if not marked or (stated and (is_rival or same(printed, stated))):
        return False
    if printed.kind != "number":
        is_quoted = re.search(rf"(?<!\w){re.escape(printed.text)}(?!\w)", marked, re.IGNORECASE)
        return not is_quoted or bool(stated and stated.kind in ("list", "set"))
    if stated and stated.kind not in ("quantity", "duration", "choice"):
        return True
    figures = {abs(each.value) for each in figures_in(stated.text if stated else marked)}
    return not figures or len(figures - question.stated) > 1


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _ends_in_a_list(lines: list[str]) -> bool:
    """Whether the answer's label is followed by more bare lines."""
    return not _LABEL.search(lines[-1]) and not _NAMED.fullmatch(lines[-1])


def _answer_lines(lines: list[str], question: Question) -> list[str]:
    """The last line, with those above it that belong to it. Empty if it ends in `:` or `...`."""
    is_named = bool(_NAMED.fullmatch(lines[-1]))

    def is_alike(line: str) -> bool:
        return bool(_NAMED.fullmatch(line)) == is_named and not line.endswith((":", "..."))

    alike = list(takewhile(is_alike, reversed(lines)))[::-1]
    if not is_named:
        above = lines[-len(alike) - 1 :][0]
        first = marked_answer(above) if above not in alike else ""
        return [first, *alike] if first else alike
    labels = [set(re.findall(r"[^\W\d]{4,}", re.split("[:=]", line)[0].lower())) for line in alike]
    sought = [at for at, words in enumerate(labels) if words and words <= question.sought]
    if len(sought) == 1:
        return [alike[sought[0]]]
    concludes = [bool(words & _CONCLUDING) for words in labels]
    return alike[-1:] if sum(concludes) == 1 and concludes[-1] else alike


def _read(text: str, question: Question) -> Answer | None:
    """The value that the text holds, with nothing around it but a label or the task's words."""
    if len(text) > LONGEST_ANSWER:
        return None
    text = re.sub(r"\\text\{([^{}]*)\}", r"\1", without_reprs(text)).strip("*_` ")
    text = re.sub(r"^\$(.+)\$$|^\\\((.+)\\\)$|^['\"]([^'\"]+)['\"]$", r"\1\2\3", text.rstrip(".!"))
    spellings = [text.strip("*_` ")]
    if (named := _NAMED.fullmatch(spellings[0])) and _is_an_option(named[1], question):
        spellings.insert(0, f"{{{named[1]!r}: {named[2]}}}")
    for form in (_NAMED, _SAID):
        named = form.fullmatch(spellings[-1])
        if named and not _new_figures(named[1], question) and not _INEQUALITY.match(named[0]):
            spellings.append(named[2].strip("*_` "))
    found = list(filter(None, (parse(spelling, question) for spelling in spellings)))
    typed = next((each for each in found if each.kind != "choice"), None)
    answer = typed or _in_sentence(spellings[-1], question) or next(iter(found), None)
    return answer and _with_direction(answer, text)


def _with_direction(answer: Answer, text: str) -> Answer:
    """Notes whether the text calls the answer a gain or a loss. A minus sign or 0 needs no word."""
    is_up, is_down = bool(_INCREASE.search(text)), bool(_DECREASE.search(text))
    if is_up == is_down or not any(each.value > 0 for each in figures_in(answer.text)):
        return answer
    return replace(answer, direction="increase" if is_up else "decrease")


def _is_an_option(label: str, question: Question) -> bool:
    """Whether a label is one of the names that the task asks to choose from, as in `Ann: 30`."""
    asks_which = re.search(r"(?i)\b(?:who|which|wer|welche\w?|quién|cuál)\b[^.?]*\?", question.text)
    is_name = label.istitle() and label in question.text and label.lower() not in question.words
    is_subject = asks_which and label in asks_which[0].split()[:4]  # As in "Welcher Preis".
    return bool(asks_which and is_name and not (question.kind or is_subject))


def _new_figures(text: str, question: Question) -> list[re.Match[str]]:
    """The figures of the text that the task does not state."""
    return [match for each, match in find_figures(text) if abs(each.value) not in question.stated]


def _in_sentence(text: str, question: Question) -> Answer | None:
    """The one new figure of a sentence that is otherwise made of the task's words."""
    figures = _new_figures(text, question) if len(text) <= _LONGEST_SENTENCE else []
    if len(figures) != 1 or not re.fullmatch(r"[\w$€£%.,' -]+", text):
        return None
    before, after = text[: figures[0].start()], text[figures[0].end() :]
    words = re.findall(r"[^\W\d]{4,}|\b(?:not?|or)\b", f"{before} {after}")
    is_known = all(question.uses(word) or word.lower() in _CONCLUDING for word in words)
    stands_alone = before.endswith(" ") and after[:1] in ("", " ") and len(before.split()) > 1
    if not (is_known and stands_alone):
        return None
    return parse(figures[0][0] + after, question) or parse(figures[0][0], question)


def _whole(text: str, question: Question) -> Answer | None:
    """The value that the text holds, or that its first clause holds."""
    return _read(text, question) or _read(_CLAUSE_END.split(text)[0], question)


def _in_prose(line: str, question: Question, *, is_marked: bool = False) -> Answer | None:
    """The line's whole value, or else its likeliest figure."""
    whole = (_whole if is_marked else _read)(line, question)
    if whole and (whole.kind != "choice" or (is_marked and " " not in whole.text)):
        return whole
    line = _NO_AMOUNT.sub(" ", line)
    if len(line) > _LONGEST_SENTENCE or not figures_in(line):
        return whole if is_marked else None
    line = next(filter(figures_in, (" ".join(_BOLD.findall(line)), _ASIDE.sub(" ", line))), line)
    leads = [0] * is_marked + [lead.end() for lead in _LEADS_TO_VALUE.finditer(line)]
    new = _new_figures(line, question) or [match for _, match in find_figures(line)]
    led = (match for lead in reversed(leads) for match in new if match.start() >= lead)
    return parse(next(led, new[-1])[0], question)
