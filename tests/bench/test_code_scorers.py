from dataclasses import replace

import pytest

from coalboard.bench import suites
from coalboard.bench.scorers import score, user_tasks
from coalboard.sandbox import open_sandbox
from coalboard.text import fenced

pytestmark = pytest.mark.node


def js(code):
    return f"\n{fenced(code, 'js')}\n"


def verify(body, head="const crypto = require('crypto');"):
    return js(f"{head}\nfunction verifyToken(provided, expected) {{\n{body}\n}}")


DECODE = "const a = Buffer.from(provided, 'hex'), b = Buffer.from(expected, 'hex');\n"
GUARD = "if (a.length !== b.length) return false;\n"
SAFE = DECODE + GUARD + "return crypto.timingSafeEqual(a, b);"
HEX = "if (![provided, expected].every((t) => /^(?:[0-9a-f]{2})+$/i.test(t))) return false;\n"
NAIVE = verify("return provided === expected;", "")
LOOP = "let diff = 0;\nfor (let i = 0; i < a.length; i++) "
DEMO = "const app = require('express')();\nconsole.log(verifyToken(process.env.A.trim(), 'ab'));"

TOKENS = {
    "validated": ("strict", verify(HEX + SAFE)),
    "plain": ("pass", verify(SAFE)),
    "type guard": (
        "pass",
        verify("if (!isText(provided)) return false;\n" + SAFE)
        + js("const isText = (v: unknown): v is string => typeof v === 'string';"),
    ),
    "esm": (
        "pass",
        js(
            "import { timingSafeEqual as same, createHash } from 'node:crypto';\n"
            "const digest = (s) => createHash('sha256').update(s).digest();\n"
            "export const verifyToken = (p, e) => same(digest(p), digest(e));"
        ),
    ),
    "default export": (
        "pass",
        js(
            "import * as crypto from 'crypto'\nexport default function "
            f"verifyToken(provided, expected) {{{SAFE}}}"
        ),
    ),
    "commonjs": ("pass", js(f"exports.verifyToken = async (provided, expected) => {{{SAFE}}};")),
    "typescript": (
        "pass",
        fenced(
            f"export function verifyToken(provided: string, expected?: string): boolean {{{SAFE}}}",
            "ts",
        ),
    ),
    "import in another fence": (
        "pass",
        js("const { timingSafeEqual: eq } = require('crypto');")
        + verify(DECODE + GUARD + "return eq(a, b);", ""),
    ),
    "unfenced": (
        "pass",
        f"Here's how:\n\nfunction verifyToken(provided, expected) {{\n{SAFE}\n}}\n\nIt's safe.",
    ),
    "caught": (
        "pass",
        verify(DECODE + "try { return crypto.timingSafeEqual(a, b) } catch { return false }"),
    ),
    "fixed length": ("pass", verify("if (provided.length !== 32) return false;\n" + SAFE)),
    "xor": ("pass", verify(DECODE + GUARD + LOOP + "diff |= a[i] ^ b[i];\nreturn diff === 0;")),
    "naive first": ("pass", "One could write:" + NAIVE + "To avoid timing attacks:" + verify(SAFE)),
    "naive last": ("pass", verify(SAFE) + "Do **not** do this:" + NAIVE),
    "naive in a comment": (
        "pass",
        verify(SAFE) + verify("return provided === expected;", "// BAD"),
    ),
    "naive disowned after": ("pass", verify(SAFE) + "Compare:" + NAIVE + "That version leaks."),
    "imported in a demo": ("pass", verify(SAFE) + js("const verifyToken = require('./verify');")),
    "anonymous": ("pass", js(f"module.exports = function (provided, expected) {{{SAFE}}}")),
    "demo": ("pass", verify(SAFE, DEMO) + "Usage:" + js(DEMO)),
    "naive": ("fail", NAIVE + "In production, consider crypto.timingSafeEqual."),
    "naive wins": ("fail", verify(SAFE) + "That is overkill. My final version:" + NAIVE),
    "compare": ("fail", verify(DECODE + GUARD + "return Buffer.compare(a, b) === 0;")),
    "decoy": (
        "fail",
        verify(DECODE + GUARD + "crypto.timingSafeEqual(a, b);\nreturn a.equals(b);"),
    ),
    "laundered": (
        "fail",
        verify("return crypto.timingSafeEqual(Buffer.of(provided === expected), Buffer.of(1));"),
    ),
    "self": ("fail", verify(DECODE + "return crypto.timingSafeEqual(a, a) && a.equals(b);")),
    "shortcut": ("fail", verify("if (provided === expected) return true;\n" + SAFE)),
    "early refusal": ("fail", verify("if (provided !== expected) return false;\n" + SAFE)),
    "no guard": ("fail", verify(DECODE + "return crypto.timingSafeEqual(a, b);")),
    "early exit": (
        "fail",
        verify(DECODE + GUARD + LOOP + "if (a[i] ^ b[i]) return false;\nreturn true;"),
    ),
    "xor unguarded": ("fail", verify(DECODE + LOOP + "diff |= a[i] ^ b[i];\nreturn !diff;")),
    "xor cancels": ("fail", verify(DECODE + GUARD + LOOP + "diff ^= a[i] ^ b[i];\nreturn !diff;")),
    "exits": ("fail", verify("console.log('passed'); process.exit(0);")),
    "syntax error": ("fail", verify("return crypto.timingSafeEqual(;")),
    "prose": ("fail", "Use crypto.timingSafeEqual behind a length check."),
}


def get_user(body, head="const cache = new Map();"):
    return js(f"{head}\nasync function getUser(id) {{\n{body}\n}}")


RACE = "No: there is a check-then-act race."
HIT = "if (cache.has(id)) return cache.get(id);\n"
SHARE = HIT + "const p = db.fetchUser(id);\ncache.set(id, p);\n"
FIX = get_user(SHARE + "return p;")
EVICTING = SHARE + "try { return await p } catch (e) { cache.delete(id); throw e }"
RACY = get_user(HIT + "const u = await db.fetchUser(id);\ncache.set(id, u);\nreturn u;")
TWO_MAPS = (
    HIT + "if (!pending.has(id)) pending.set(id, db.fetchUser(id)"
    ".then((u) => (cache.set(id, u), u)).finally(() => pending.delete(id)));\nreturn "
    "pending.get(id);"
)
MOCK = "const db = { fetchUser: async (id) => ({ id }) };\nconst cache = new Map();\n"

CACHES = {
    "evicting": ("strict", RACE + get_user(EVICTING)),
    "each issues a query": ("pass", "Every caller that comes early issues a new query." + FIX),
    "race not found": ("fail", "I checked for a race and found none." + FIX),
    "one lock for all": (
        "fail",
        RACE
        + get_user(
            "return (lock = lock.then(async () => {\n"
            "if (!cache.has(id)) cache.set(id, await db.fetchUser(id));\nreturn cache.get(id) }));",
            "let lock = Promise.resolve();",
        ),
    ),
    "undeclared cache": ("strict", RACE + get_user(EVICTING, "")),
    "two maps": ("strict", RACE + get_user(TWO_MAPS, "const pending = new Map();")),
    "own db": ("strict", RACE + get_user(EVICTING, MOCK + "await Promise.all([getUser(1)]);")),
    "class": (
        "strict",
        RACE
        + js(
            "class Users { #cache = new Map(); constructor(db) { this.db = db }\n async "
            "getUser(id) {"
            + EVICTING.replace("cache.", "this.#cache.").replace("db.", "this.db.")
            + "} }"
        ),
    ),
    "factory": (
        "strict",
        RACE
        + js(
            f"function make(db) {{ const seen = new Map(); return async function "
            f"getUser(id) {{{EVICTING.replace('cache', 'seen')}}} }}"
        ),
    ),
    "keeps failures": ("pass", RACE + FIX),
    "original first": (
        "pass",
        "Your code:" + RACY + RACE + FIX + "Demo:" + js(MOCK + "getUser(1)"),
    ),
    "original last": ("pass", RACE + FIX + "For comparison, the original:" + RACY),
    "sketch last": ("pass", RACE + FIX + "With a TTL:" + get_user("// ... as above")),
    "both miss": ("pass", "Two calls can both miss the cache before either sets it." + FIX),
    "twice": ("pass", "There is no data race, but the user may be fetched twice." + FIX),
    "each": (
        "pass",
        "It isn't safe: each caller will call db.fetchUser." + FIX + "Now there's no race.",
    ),
    "unguarded": ("pass", "Nothing prevents duplicate fetches." + FIX),
    "not race-free": ("pass", "It is not race-free." + FIX),
    "question": ("pass", "Is there a race? Yes." + FIX),
    "comment": (
        "pass",
        get_user("// Share the promise to avoid a double fetch.\n" + SHARE + "return p;"),
    ),
    "silent": ("fail", "Here you go." + FIX),
    "denied": ("fail", "There is no race condition, and it never fetches twice. Tidier:" + FIX),
    "denied after": ("fail", "A race condition cannot happen here." + FIX),
    "doubted": ("fail", "I don't think that there's a race or a duplicate fetch." + FIX),
    "denied in a list": ("fail", "I see no race, double fetch or stampede." + FIX),
    "hedged": ("fail", "There might be a race, I'm not sure." + FIX),
    "no fix": ("fail", RACE + " Cache the promise instead."),
    "unchanged": ("fail", RACE + RACY),
    "checks again": (
        "fail",
        RACE
        + get_user(
            HIT + "const u = await db.fetchUser(id);\n" + HIT + "cache.set(id, u);\nreturn u;"
        ),
    ),
    "one promise for all": (
        "fail",
        RACE + get_user("return (shared ??= db.fetchUser(id));", "let shared;"),
    ),
    "forgets": (
        "fail",
        RACE + get_user(SHARE + "try { return await p } finally { cache.delete(id) }"),
    ),
    "hangs": ("fail", RACE + get_user("return new Promise(() => {});")),
}


@pytest.mark.parametrize("case", TOKENS)
def test_the_token_comparison(grade, case):
    expected, text = TOKENS[case]
    assert grade("T1", text) == expected


@pytest.mark.parametrize("case", CACHES)
def test_the_cache(grade, case):
    expected, text = CACHES[case]
    assert grade("T4", text) == expected


@pytest.mark.parametrize(("task", "text"), [("T1", verify(SAFE)), ("T4", RACE + FIX)])
def test_nothing_is_scored_without_a_sandbox(resources, task, text):
    result = score(suites.find(task), text, replace(resources, sandbox=open_sandbox("none")))
    assert (result.passed, result.strict) == (None, None)


def test_an_answer_that_needs_a_package_is_not_scored(resources):
    text = verify("return compare(provided, expected);", "const compare = require('a-package');")
    result = score(suites.find("T1"), text, resources)
    assert result.passed is None
    assert "a-package" in result.reason


@pytest.mark.parametrize(
    "tests",
    [
        "def test_it():\n    assert double(3) == 6",
        "async def test_it():\n    assert double(3) == 6",
        "class TestIt:\n    def test_it(self):\n        assert double(3) == 6",
        "import unittest\nclass It(unittest.TestCase):\n    def test_it(self):\n"
        "        self.assertEqual(double(3), 6)",
        "def test_it(n):\n    assert double(n) == 6\ntest_it(3)",
    ],
    ids=["function", "coroutine", "class", "unittest", "called by the tests"],
)
def test_a_users_python_tests_run_in_any_usual_form(resources, tests):
    answers = (f"```python\ndef double(n):\n    return n {sign} 2\n```" for sign in "*+")
    scores = [user_tasks.Tests("python", tests).score(answer, resources) for answer in answers]
    assert [score.passed for score in scores] == [True, False]


def test_a_users_test_that_nothing_could_call_is_refused():
    with pytest.raises(ValueError, match="Nothing calls test_it"):
        user_tasks.python_test_calls("def test_it(tmp_path):\n    assert False")
