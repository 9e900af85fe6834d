"""Finds a task's kind from the form of its replies, whatever language it is written in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from coalboard.domain.replies import Reply, Task, Voice
from coalboard.judging.answers.citations.subject import Subject, needs_live_figure
from coalboard.judging.answers.question import read_question
from coalboard.judging.answers.reading import is_short, marked_answer, stated_answer
from coalboard.judging.arithmetic import find_equations
from coalboard.languages.entry_points import defined_names, entry_point_of, language_asked_for
from coalboard.languages.programs import PRINTS
from coalboard.languages.solutions import RUN_AS
from coalboard.languages.wrappers import QUERY_KINDS, query_in
from coalboard.replies import parse_reply
from coalboard.replies.fields import read_fields
from coalboard.text import clip

_READ = 20_000
_ASKS_FOR_A_FUNCTION = re.compile(
    r"(?i)^(?:in \w+, )?(?:please )?(?:write|implement|complete|fix)(?: [\w+#'-]+){0,4}"
    r" (?:function\b|class\b|`?[\w$]+\()"
)
# Pasted replies have no fence that marks an explanation or advice, so the task's words decide.
_ASKS_FOR_WORDS = re.compile(r"(?i)(?:please )?(?:explain|describe|summari[sz]e|review)\b")
_ASKS_FOR_ADVICE = re.compile(
    r"(?i)\b(?:should (?:we|i)|soll(?:t?en wir|t?e? ich)|deber[ií]amos)\b"
)
_NOT_CODE = frozenset({"", "output", "text", "json", "markdown", "console", "bash", "sh", "shell"})
_CHANGE_OF_MIND = re.compile(
    r"(?im)^[ *#-]*(?:what )?would[ _]change[\w ]{0,12}[*_]{0,2}:[*_]{0,2}"
)


def read_task(
    text: str,
    *,
    kind: str | None = None,
    entry_point: str = "",
    sources: Sequence[str] = (),
    voices: Sequence[Voice] = (),
) -> Task:
    """The task. Its kind stays empty until there are voices, unless it plainly asks for code."""
    is_code = entry_point or _ASKS_FOR_A_FUNCTION.match(text.lstrip())
    task = Task(text, kind or ("code" if is_code else ""), "", entry_point, tuple(sources))
    return with_replies(task, voices) if voices or task.kind else task


def with_replies(task: Task, voices: Sequence[Voice]) -> Task:
    """The task with its kind, and for code its language and entry point, filled in.

    The kind `value` is a computed answer, whose type the programs' output will show.
    """
    ends = clip(task.text, _READ)
    words = (parse_reply(ends).prose or ends).strip()
    replies = [voice.reply for voice in voices if not voice.reply.abstains]
    kind = task.kind or _kind(words, ends, replies)
    if kind != "code":
        return replace(task, kind=kind)
    programs = [code for reply in replies for code in reply.code if code.language in RUN_AS]
    entry_point = task.entry_point or (entry_point_of(words, task.text, programs) if voices else "")
    return replace(
        task, kind=kind, language=language_asked_for(ends, programs), entry_point=entry_point
    )


def decision_fields(reply: Reply) -> dict[str, str]:
    """The `choice`, `reasons` and `would_change` of a `decision` fence, or of the prose."""
    body = next((code.source for code in reply.code if code.language == "decision"), reply.prose)
    keys = ("choice", "reasons", "would_change", "answer")
    return next(iter(read_fields(_CHANGE_OF_MIND.sub("would_change:", body), keys)), {})


def _kind(words: str, text: str, replies: Sequence[Reply]) -> str:
    """The kind that most replies have the form of. `words` is the task's text without its code."""
    forms = Counter(_form(reply, text) for reply in replies)
    if _ASKS_FOR_WORDS.match(words) and not any(marked_answer(each.prose) for each in replies):
        return "text"
    for kind in ("decision", *QUERY_KINDS, "code"):
        if forms[kind] and forms[kind] >= max(forms["value"], forms["cited"], forms["prose"] / 2):
            return kind
    if forms["value"] > forms["cited"] / 2 and forms["value"] > forms["essay"]:
        return "value"
    if _ASKS_FOR_ADVICE.search(words) and not re.search(r"(?i)\bhow\b", words):
        return "decision"
    return "value" if _is_worked_in_prose(words, replies) else "text"


def _form(reply: Reply, task: str) -> str:
    """The kind that the reply's form shows, or for words alone `cited`, `prose` or `essay`."""
    marked, fields = marked_answer(reply.prose), decision_fields(reply)
    programs = [code.source for code in reply.code if code.language in RUN_AS]
    prints = any(map(PRINTS.search, programs))
    if "choice" in fields or "would_change" in fields:
        return "decision"
    for kind in QUERY_KINDS:
        if (query := query_in(reply, kind)) and (not (prints and marked) or query[:20] in marked):
            return kind
    defined = [name for source in programs for name in defined_names(source)]
    has_tests = len(programs) > 1 and "assert" in programs[-1] and not PRINTS.search(programs[-1])
    is_asked_for = any(re.search(rf"(?<!\w){re.escape(name)}[(`]", task) for name in defined)
    is_asked_for |= bool(re.match(r"(?i)write|implement|create|refactor", task))
    if defined and (has_tests or (not marked and (is_asked_for or not prints))):
        return "code"
    if programs and is_short(marked):
        return "value"
    if not marked and not programs and any(c.language not in _NOT_CODE for c in reply.code):
        return "code"
    return "cited" if reply.sources else "prose" if is_short(marked) else "essay"


def _is_worked_in_prose(words: str, replies: Sequence[Reply]) -> bool:
    """Whether most replies give a new number, which they work out or must look up."""
    question = read_question(words)
    answers = (stated_answer(reply.prose, question) for reply in replies)
    figures = [each.value.figure for each in answers if each and each.kind == "number"]
    is_new = [abs(figure.value) not in question.stated for figure in figures]
    if 2 * len(figures) <= len(replies) or Subject(words).about_versions:
        return False
    is_worked = any(find_equations(reply.prose) for reply in replies)
    is_cited = any(reply.sources for reply in replies)
    has_data = len(question.stated) > 1 and any(is_new) and not is_cited
    return is_worked or has_data or needs_live_figure(words)
