"""Feeds a parser seeded mutations, and reports each kind of crash and the slowest input.

Usage: python -m benchmarks.fuzz reply|example|number [SECONDS] [SEED]
"""

import random
import sys
import time
import traceback

from coalboard.judging.answers.question import read_question
from coalboard.judging.answers.reading import printed_answer, stated_answer
from coalboard.judging.answers.tasks import read_task
from coalboard.judging.arithmetic import find_equations
from coalboard.replies import parse_reply
from coalboard.runners.examples.reading import read_examples

LONGEST = 60_000
SLOW_SECONDS = 1.0
MARKS = [*"()[]{}<>'\"`~\\$%,.:;=-+*/^#|_ \t\n\r\0", "9", "0", "e", "é", "٣", "²", "\ud800", "…"]


def parse_examples(text):
    for language in ("python", "javascript"):
        read_examples(text, "f", language)


def parse_numbers(text):
    read_task(text)
    question = read_question(text)
    for answer in (stated_answer(text, question), printed_answer(text, question, text)):
        str(answer)
    find_equations(text)


PARSERS = {
    "reply": (
        parse_reply,
        [
            "<think>draft</think>\nHere: ```python path=a.py\nprint(1)\n```\nAnswer: 1",
            "```finding\npath: a\nline: 3\nquote: |\n  x\nclaim: no race here\n```\n```diff\n-a",
            '```source\n{"url": "u", "quote": ["q"], "claim": 1}\n```\n~~~request\nrun: x\n~~~',
            "```markdown\n1. ```reviewed\n   paths: a, b\n   ```\n```\nI'm sorry, I can't help",
        ],
    ),
    "example": (
        parse_examples,
        [
            ">>> f([1, 2], 'a')\n{'k': (1.5, None)}\n>>> f(-1)\nTraceback (most recent call last):",
            "f(1, \"b\") == true  # why\nf(x=[2]) => 3e5, f(ab) ➞ 'c'\n@example f({a: 1}) // null",
            "So `f(2)` should return 4.\nInput: n = 5, s = [1]\nOutput: [True]\nassert f(",
        ],
    ),
    "number": (
        parse_numbers,
        [
            "What is $1,234.50 at 5% to the nearest cent? Answer: \\boxed{\\frac{3}{4}} or -1.5e3",
            "So 12 \u00d7 $18 = <<12*18=216>>216, and (1 + 0.05/12)^360 ≈ 4.4677 = 2.5 million.",
            "Thursday, 16 April 2026 at 2:35 pm UTC\n2 h 30 min\n{x: 12,5 km/h, y: [3:4, 'no']}",
            "Balance after 30 years: 1 1/2\n[Fraction(1, 3), Decimal('2.5')] to 3 decimal places",
        ],
    ),
}


def mutated(samples, draw):
    text = draw.choice(samples)
    for _ in range(draw.randint(1, 6)):
        start = draw.randint(0, len(text))
        end = min(len(text), start + draw.choice((0, 1, 1, 2, 4, 12, 40)))
        other = draw.choice(samples)
        borrowed = other[(at := draw.randrange(len(other))) : at + draw.randint(1, 20)]
        piece = draw.choice((text[start:end], borrowed, draw.choice(MARKS), ""))
        # Long runs of one piece are what make a pattern backtrack.
        times = draw.choices((1, 3, 60, 1200, 20_000), (70, 20, 6, 3, 1))[0]
        text = (text[:start] + (piece * times)[: LONGEST // 2] + text[end:])[:LONGEST]
    return text


def main(name, seconds="600", seed="1"):
    parse, samples = PARSERS[name]
    draw, crashes, slow, slowest, count = random.Random(int(seed)), {}, [], 0.0, 0
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        text, started = mutated(samples, draw), time.process_time()
        try:
            parse(text)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            crashes.setdefault(f"{type(error).__name__} in {frame.name}:{frame.lineno}", text)
        spent = time.process_time() - started
        slowest, count = max(slowest, spent), count + 1
        if spent > SLOW_SECONDS:
            slow.append((f"{spent:.1f} s", text))
    print(f"{name}: {count:,} inputs, {len(crashes)} kinds of crash, slowest {slowest:.2f} s")
    for what, text in [*crashes.items(), *slow[:10]]:
        middle = len(text) // 2
        print(what, len(text), ascii(text[:120]), ascii(text[middle : middle + 40]))
    return int(bool(crashes or slow))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
