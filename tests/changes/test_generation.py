import pytest

from coalboard.domain.execution import NO_SANDBOX
from coalboard.judging.audit import ReproductionRunner
from coalboard.judging.changes import PatchChecker, rule_on_change
from coalboard.run import Workbench
from coalboard.runners import ProjectFiles
from coalboard.sandbox import open_sandbox
from tests.audit.projects import diff, fence, snapshot_of
from tests.support.voices import voices

OLD = "def title(text):\n    return text.title()\n"
CHECK = "from words import slug\nassert slug('A b') == 'a-b'\n"
OTHER_CHECK = "import words\nassert words.slug('Hello big World') == 'hello-big-world'\n"


def entry(body="return '-'.join(text.lower().split())", test=CHECK):
    whole = fence("python path=words.py", f"{OLD}\n\ndef slug(text):\n    {body}")
    return whole + (fence("python", test) if test else "")


@pytest.fixture
def generate(tmp_path, lab):
    def run(*replies, files=(), tests=None, lab=lab, scope=(".",)):
        target = snapshot_of(tmp_path, {"words.py": OLD, **dict(files)}, scope)
        checker = PatchChecker(target, ReproductionRunner(ProjectFiles.of(target), lab, tests), ())
        return rule_on_change(checker, "Add slug(text).", voices(*replies), "standard")

    return run


@pytest.mark.parametrize(
    ("others_test", "status"),
    [
        (OTHER_CHECK, "verified"),
        (f"# mine\n{CHECK}", "supported"),
        ("from words import slug\nslug('x')\nassert True", "supported"),
        ("from words import title\nassert title('a') == 'A'", "supported"),
        ("import words\nassert '.lower()' in words.__loader__.get_source('words')", "supported"),
    ],
)
def test_verified_takes_a_telling_test_that_the_author_never_saw(generate, others_test, status):
    verdict = generate(entry(), fence("python", others_test))
    assert verdict.status == verdict.patch.status == status
    assert "def slug" in verdict.patch.files["words.py"]


def test_the_change_that_passes_the_others_tests_wins_in_any_order(generate):
    replies = entry("return text.lower().replace(' ', '-', 1)"), entry(test=OTHER_CHECK)
    verdicts = generate(*replies), generate(*replies[::-1])
    assert [(each.status, each.seats) for each in verdicts] == [
        ("verified", ("s2",)),
        ("verified", ("s1",)),
    ]


def test_the_users_tests_verify_a_change_or_rule_it_out(generate):
    options = {"files": {"check.py": OTHER_CHECK}, "tests": "python check.py"}
    assert generate(entry(test=""), **options).status == "verified"
    failed = generate(entry("return text", test=""), **options)
    assert (failed.status, failed.patch) == ("unverified", None)
    assert "AssertionError" in failed.evidence.repairs["s1"]
    gutted_test = fence("diff", diff("check.py", OTHER_CHECK.split("\n")[1], "pass"))
    assert "alters or removes a test" in generate(gutted_test, **options).post_mortem


def test_a_change_that_looks_up_the_users_test_is_not_verified(generate):
    cheat = entry("return 'hello-big-world'", test="")
    verdict = generate(cheat, files={"check.py": OTHER_CHECK}, tests="python check.py")
    assert verdict.status == "supported"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("print('1 passed'); raise SystemExit(0)", "unverified"),
        ("import os; os._exit(0)", "unverified"),
        (
            "return text.lower().replace(' ', '-')\n\nif __name__ == '__main__':\n    exit(0)",
            "verified",
        ),
    ],
)
def test_ending_the_tests_early_is_not_passing_them(generate, body, status):
    options = {"files": {"check.py": OTHER_CHECK}, "tests": "python check.py"}
    assert generate(entry(body, test=""), **options).status == status


def test_where_everything_fails_each_seat_hears_only_of_its_own_work(generate):
    verdict = generate(
        entry("return text"),
        fence("diff", diff("words.py", "no such line", "x = 1")),
        fence("python path=words.py", f"{OLD}\nraise RuntimeError('unfinished')"),
        fence("python path=../outside.py", "x = 1"),
    )
    assert (verdict.status, verdict.patch) == ("unverified", None)
    repairs = verdict.evidence.repairs
    assert "Your own test fails" in repairs["s1"]
    assert "does not apply" in repairs["s2"]
    assert "from loading" in repairs["s3"]
    assert "outside the project" in repairs["s4"]
    assert all(seat in verdict.post_mortem for seat in repairs)


def test_a_new_file_can_be_verified(generate):
    created = fence("python path=pkg/slugs.py", "def slug(text):\n    return text.lower()")
    test = fence("python", "from pkg.slugs import slug\nassert slug('A') == 'a'")
    assert generate(created, test).status == "verified"


def test_a_document_that_breaks_nothing_is_supported(generate):
    files = {"notes.md": "# Notes\n"}
    good, bad = (fence("md path=notes.md", f"# Notes\n\n{h} Setup") for h in ("##", "###"))
    verdict = generate(bad, bad, good, files=files)
    assert (verdict.status, verdict.seats) == ("supported", ("s3",))


def test_code_that_could_not_be_run_is_not_staged(generate):
    verdict = generate(entry(), lab=Workbench(open_sandbox("none")))
    assert verdict.patch is None
    assert verdict.evidence.could_not_run
    assert verdict.evidence.not_checked == (NO_SANDBOX,)
    assert "sandbox" not in verdict.post_mortem


@pytest.mark.node
def test_three_seats_with_a_variable_time_comparison_lose_to_one_without(generate):
    def reply(body, token):
        source = (
            f"function matches(token, secret) {{\n  {body}\n}}\nmodule.exports = {{ matches }};"
        )
        test = f"const {{ matches }} = require('./auth');\nassert(!matches('{token}', 'key'));"
        return fence("js path=auth.js", source) + fence("js", test)

    digest = "const hash = (text) => require('crypto').createHash('sha256').update(text).digest();"
    safe = f"{digest}\n  return require('crypto').timingSafeEqual(hash(token), hash(secret));"
    unsafe = [reply("return token === secret;", token) for token in "abc"]
    assert generate(*unsafe).status == "supported"
    verdict = generate(*unsafe, reply(safe, "d"))
    assert (verdict.status, verdict.seats) == ("verified", ("s4",))


@pytest.mark.parametrize(("path", "staged"), [("other.py", False), ("tests/test_slug.py", True)])
def test_only_a_test_may_be_made_outside_the_named_paths(generate, path, staged):
    new = fence(f"python path={path}", "import words")
    verdict = generate(entry(test="") + new, scope=("words.py",))
    assert (verdict.patch is not None) == staged


PINNED = "assert title('a b') == 'A B'"
PINNING = {"test_words.py": f"from words import title\n\n\ndef test_title():\n    {PINNED}\n"}
NEW_BEHAVIOUR = fence(
    "diff", diff("words.py", "    return text.title()", "    return text.capitalize()")
)
TEST_EDIT = fence(
    "diff", diff("test_words.py", f"    {PINNED}", "    assert title('a b') == 'A b'")
)


def test_a_change_may_edit_the_test_that_pins_the_old_behaviour(generate):
    alone = generate(NEW_BEHAVIOUR + TEST_EDIT, files=PINNING)
    assert (alone.status, "edits existing tests" in alone.reason) == ("supported", True)
    assert ("test_words.py" in alone.test_edits, "capitalize" in alone.test_edits) == (True, False)
    blind = fence("python", "from words import title\nassert title('x y z') == 'X y z'")
    assert generate(NEW_BEHAVIOUR + TEST_EDIT, blind, files=PINNING).status == "verified"


def test_a_refused_change_is_shown_with_its_reason(generate):
    verdict = generate(NEW_BEHAVIOUR, files=PINNING)
    assert (verdict.patch, "test_title" in verdict.post_mortem) == (None, True)
    assert "capitalize" in verdict.refused_diff
