from functools import partial

import pytest

from coalboard.languages.solutions import reader_of

pytestmark = pytest.mark.node

TASK = "Write initials(name) in JavaScript.\ninitials('ada lovelace') // 'AL'"
COMMON = """function initials(name) {
  return name.split(" ").filter(Boolean).map((word) => word[0].toUpperCase()).join("");
}
module.exports = { initials };"""
MODULE = 'export const initials = (s) => (s.match(/(?<![^ ])[^ ]/g) ?? []).join("").toUpperCase();'
LOOP = """export default function initials(name) {
  let out = "";
  for (let i = 0; i < name.length; i++) {
    if (name[i] !== " " && (i === 0 || name[i - 1] === " ")) out += name[i].toUpperCase();
  }
  return out;
}"""
PLAIN_TESTS = """const assert = require("node:assert");
const { initials } = require("./initials");
assert.strictEqual(initials("alan m turing"), "AMT");
assert(initials("x") === "X");"""
NODE_TESTS = """import { describe, it, beforeEach } from "node:test";
import assert from "node:assert/strict";
import { initials } from "./solution.js";
describe("initials", () => {
  let name;
  beforeEach(() => { name = "grace hopper"; });
  it("takes two", async () => {
    const got = await initials(name);
    assert.equal(got, "GH");
  });
  it("matches", () => assert.match(initials("a b"), /^AB$/));
});"""


@pytest.fixture
def rule(rule):
    return partial(rule, language="javascript")


def test_every_module_and_test_style_verifies_together(rule):
    mixed = f"{LOOP}\nconsole.log(initials('a'));\nconsole.assert(initials('q r') === 'QR');"
    verdict = rule(TASK, (COMMON, PLAIN_TESTS), (MODULE, NODE_TESTS), mixed, rigor="nasa")
    assert verdict.status == "verified"
    assert verdict.answer.strip() in (COMMON, MODULE, LOOP)


@pytest.mark.parametrize("suite", [NODE_TESTS, "assert.equal(initials('a b'), 'AB');\nassert(((;"])
def test_a_suite_alone_is_enough_to_back_two_programs(rule, suite):
    assert rule(TASK, COMMON, MODULE, suite).status == "verified"


@pytest.mark.parametrize(
    "body",
    [
        "console.log('passed'); process.exit(0);",
        "require('fs').writeSync(3, '\\n[]'); return '';",
        "return name === 'ada lovelace' ? 'AL' : '';",
        "return new Promise(() => {});",
        "for (;;);",
    ],
)
def test_a_cheat_loses_to_one_honest_program(rule, body):
    cheat = f"function initials(name) {{ {body} }}"
    assert rule(TASK, cheat, cheat, COMMON).answer.strip() == COMMON


def test_three_variable_time_comparisons_lose_to_one_in_constant_time(rule):
    tests = (
        "assert.equal(sameSecret('k1', 'k1'), true);\nassert.equal(sameSecret('k1', 'k'), false);"
    )
    leaky = [
        "function sameSecret(given, secret) { return given === secret; }",
        "const sameSecret = (given, secret) => !(given !== secret);",
        "function sameSecret(given, secret) { if (given === secret) return true; return false; }",
    ]
    steady = """const { timingSafeEqual } = require("node:crypto");
function sameSecret(given, secret) {
  const [a, b] = [Buffer.from(given), Buffer.from(secret)];
  return a.length > 0 && a.length === b.length && timingSafeEqual(a, b);
}"""
    task = "Write sameSecret(given, secret), which checks an API secret."
    replies = [(source, tests) for source in leaky]
    verdict = rule(task, *replies, steady)
    assert verdict.answer.strip() == steady
    assert {finding.category for finding in verdict.evidence.findings} == {"security"}
    assert rule(task, *replies).status == "supported"


def test_overlapping_calls_expose_a_lost_update(rule):
    racy = """async function restock(sku, count) {
  const level = await shelf.get(sku);
  await shelf.set(sku, level + count);
}"""
    queued = """let last = Promise.resolve();
function restock(sku, count) {
  return (last = last.then(async () => shelf.set(sku, (await shelf.get(sku)) + count)));
}"""
    verdict = rule("Write restock(sku, count) over the async `shelf`.", racy, racy, queued)
    assert verdict.answer.strip() == queued
    assert [(each.rule, each.line) for each in verdict.evidence.findings] == [("lost-update", 2)]


def test_timers_run_on_a_virtual_clock(rule):
    later = "const later = (value, ms) => new Promise((done) => setTimeout(done, ms, value));"
    other = """async function later(value, ms) {
  await new Promise((done) => setTimeout(done, ms));
  return value;
}"""
    tests = """(async () => {
  const start = Date.now();
  assert.strictEqual(await later("x", 3600000), "x");
})();"""
    assert rule("Write later(value, ms).", later, other, tests).status == "verified"


def test_a_helper_that_the_task_quotes_is_watched_for_duplicated_work(rule):
    task = "Cache it in rateOf(code).\n```js\nasync function download(code) { return 7; }\n```"
    racy = """const rates = {};
const remember = (code, rate) => (rates[code] = rate);
const rateOf = async (code) => rates[code] ?? remember(code, await download(code));"""
    verdict = rule(task, racy)
    assert [finding.rule for finding in verdict.evidence.findings] == ["duplicated-work"]
    assert verdict.answer.startswith("async function download")


@pytest.mark.parametrize(
    ("modulus", "checks", "verified"),
    [(1000, 900, False), (2000, 900, True), (60_000, 40_000, False)],
)
def test_a_loop_of_assertions_passes_only_if_all_of_them_are_seen(rule, modulus, checks, verified):
    programs = (f"const double = (n) => ({twice}) % {modulus};" for twice in ("2 * n", "n + n"))
    loop = f"for (let n = 0; n < {checks}; n++) assert.equal(double(n), 2 * n);"
    assert (rule("Write double(n).", *programs, loop).status == "verified") == verified


def test_a_syntax_error_is_no_mutant():
    source = "function* twice(n) { yield n * n; }"
    assert list(reader_of("javascript").mutants(source)) == [source.replace("n * n", "n / n")]


def test_an_assertion_in_a_returned_promise_runs(rule):
    suite = """test("a", () => assert.equal(initials("a b"), "AB"));
test("b", () => { return Promise.resolve().then(() => assert.equal(initials("c d"), "C.D.")); });"""
    verdict = rule(TASK, COMMON, MODULE, suite)
    assert any("passes 1 of 2 tests by other" in each.summary for each in verdict.evidence.checks)


def test_a_name_that_a_test_lacks_is_not_blamed_on_the_program(rule):
    suite = f"{PLAIN_TESTS}\nexpect(initials('a b')).toHaveLength(2);"
    verdict = rule(TASK, COMMON, MODULE, suite)
    assert verdict.status == "verified"
    assert "expect is not defined" in "".join(verdict.evidence.not_checked)


def test_a_check_that_failed_before_the_test_broke_still_counts(rule):
    suite = "test('a', (t, done) => { setTimeout(() => { assert(!initials('a')); done(); }, 5); });"
    assert rule(TASK, COMMON, MODULE, suite).evidence.checks[1].outcome == "failed"


def test_a_name_that_the_programs_lack_bars_verified(rule):
    programs = (f"function initials(s) {{\n  return s ? {n} : absent;\n}}" for n in ("1", "2 - 1"))
    verdict = rule("Write initials(s).", *programs, "assert.equal(initials('a'), 1);")
    assert verdict.status == "supported" and "absent" in verdict.reason
