import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalboard.replies import MAX_REPLY_CHARACTERS, parse_reply
from coalboard.text import fenced
from tests.support.scripts import finding, python, reviewed


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(2 * 3)\n```",
        "```Python3\r\nprint(2 * 3)\r\n```\r\n",
        "\ufeff~~~py\nprint(2 * 3)\n~~~",
        "````python title\nprint(2 * 3)\n````",
        "``` {.python}\nprint(2 * 3)\n```",
        "1. Run this:\n\n    ```python\n    print(2 * 3)\n    ```",
        "- ```python\n  print(2 * 3)\n  ```",
        "Here it is: ```python\nprint(2 * 3)\n```",
        "```python\nprint(2 * 3)```",
        "```python print(2 * 3)```",
        "```\nprint(2 * 3)\n```",
        "```\npython\nprint(2 * 3)\n```",
        "```python\nprint(2 * 3)",
        "```markdown\nSo:\n```python\nprint(2 * 3)\n```\n```",
        '<think>\n```python\nprint(1)\n```\n{"answer": 1}</think>\n```python\nprint(2 * 3)\n```',
        "```python\nprint(1)\n```\n</think>\n```python\nprint(2 * 3)\n```",
    ],
)
def test_a_program_is_found_however_it_is_fenced(text):
    [code] = parse_reply(text).code
    assert (code.language, code.source) == ("python", "print(2 * 3)")


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (" \n", "empty"),
        ("<think>The answer is 4, or perhaps", "empty"),
        ("I'm sorry, but I can't help with that.", "refused"),
        ("x" * (MAX_REPLY_CHARACTERS + 1), "characters"),
    ],
    ids=["blank", "thinking", "refusal", "huge"],
)
def test_no_result_is_not_a_result(text, why):
    assert why in parse_reply(text).abstains


def test_a_cut_off_reply_hands_in_nothing():
    reply = parse_reply(python("print(1)") + reviewed("a.py"), cut_off=True)
    assert (reply.code, reply.reviewed) == ((), None)
    assert "cut off" in reply.abstains


def test_a_finding_claims_the_reproduction_and_the_fix_after_it():
    diff = "--- a/a.md\n+++ b/a.md\n ```\n-x\n+y"
    reply = parse_reply(
        finding("a.py", "L12-14", "12| return x", "It is wrong.", "Major")
        + f"Reproduction:\n{python('assert f()')}```diff\n{diff}\n```\n{python('assert g()')}"
    )
    [reported] = reply.findings
    assert (reported.line, reported.quote, reported.severity) == (12, "return x", "high")
    assert (reported.reproduction.source, reported.fix) == ("assert f()", diff)
    assert [code.source for code in reply.code] == ["assert g()"]


@pytest.mark.parametrize(
    "body",
    [
        '{"path": "a.py", "line": "3", "quote": "if x: y", "claim": "Wrong."}',
        "**File:** `a.py`\nLine: 3\nQuote: `if x: y`\nClaim: Wrong.",
        '- path: a.py\n- line: "3"\n- quote: |\n    if x: y\n- claim: "Wrong."',
    ],
)
def test_fields_are_read_in_any_spelling(body):
    [found] = parse_reply(fenced(body, "finding")).findings
    assert (found.path, found.line, found.quote, found.claim) == ("a.py", 3, "if x: y", "Wrong.")


@pytest.mark.parametrize(
    "claim",
    ["no race here", "There is no race condition.", "No issues found", "None", "This is correct."],
)
def test_a_negation_is_no_finding(claim):
    reply = parse_reply(finding("a.py", 1, "x = 1", claim))
    assert (reply.findings, reply.faults) == ((), ())


@pytest.mark.parametrize(
    "claim",
    [
        "No lock guards the counter.",
        "No error is raised for a negative amount.",
        "No race here, but the total is rounded twice.",
        "None is returned for an empty list.",
    ],
)
def test_a_defect_that_starts_with_no_is_a_finding(claim):
    assert parse_reply(finding("a.py", 1, "x = 1", claim)).findings[0].claim == claim


def test_faults_say_what_to_mend():
    reply = parse_reply("```finding\npath: a.py\nquote: x\n```\n```request\nrun: it\n```")
    assert reply.faults == (
        "A `finding` fence lacks its `claim:` line.",
        "A `run` request needs a python or js fence right after it.",
    )


def test_requests_sources_and_reviews():
    reply = parse_reply(
        "```request\nread: a.py:1-9\n```\n```request\nrun: code\n```\n```js\nf()\n```\n"
        "```source\nurl: <https://example.org/a>\nquote: 7 days\nclaim: It takes 7 days.\n```\n"
        "```reviewed\npaths:\n- a.py\n- my docs/b.md\n```"
    )
    assert [(each.tool, each.code and each.code.source) for each in reply.requests] == [
        ("read", None),
        ("run", "f()"),
    ]
    assert reply.sources[0].url == "https://example.org/a"
    assert reply.reviewed == ("a.py", "my docs/b.md")


PIECES = ["```", "~~~", "````", "python", "finding", "request", "source", "reviewed", "diff", "\n"]
PIECES += ["path:", "quote: |", "claim:", "line:", "run:", "<think>", "</think>", "{", '"', "  "]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_line_ends_never_change_what_is_read(text):
    text = text.replace("\r", "")
    assert parse_reply(text.replace("\n", "\r\n")) == parse_reply(text)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["x = 1", "  y", "s = '```'", "# ~~~", "path: a", ""])))
def test_fenced_code_comes_back_unchanged(lines):
    source = "\n".join(["first", *lines, "last"])
    assert parse_reply(f"Before.\n{fenced(source, 'python')}\nAfter.").code[0].source == source


@pytest.mark.parametrize(
    ("written", "severity"),
    [
        ("High (security)", "high"),
        ("**CRITICAL** - data loss", "critical"),
        ("medium to high", "high"),
        ("low, not critical", "low"),
        ("unknown", "medium"),
    ],
)
def test_a_severity_is_read_among_other_words(written, severity):
    reply = parse_reply(f"```finding\npath: a.py\nquote: x\nseverity: {written}\nclaim: No.\n```")
    assert reply.findings[0].severity == severity


@pytest.mark.parametrize(
    "claim",
    [
        "No issue with empty lists; the first price is left out of every other sum.",
        "No problem in the loop. The total is short by one item.",
        "No bug here except for negative totals",
    ],
)
def test_a_claim_that_opens_with_a_denial_is_still_a_finding(claim):
    [reported] = parse_reply(f"```finding\npath: a.py\nquote: x\nclaim: {claim}\n```").findings
    assert reported.claim == claim


@pytest.mark.parametrize(("tag", "language"), [("perl", "perl"), ("diff", None), ("source", None)])
def test_a_reproduction_in_an_unlisted_language_stays_with_its_finding(tag, language):
    text = finding("Fee.pm", 1, "sub fee {}", "It is wrong.") + fenced("is(fee(), 3);", tag)
    (reported,) = parse_reply(text).findings
    assert getattr(reported.reproduction, "language", None) == language


def test_a_fix_after_a_reproduction_in_an_unlisted_language_is_kept():
    text = finding("Fee.pm", 1, "sub fee {}", "It is wrong.")
    text += "```perl\nis(fee(), 3);\n```\n```diff\n-old\n+new\n```\n"
    assert parse_reply(text).findings[0].fix.split() == ["-old", "+new"]
