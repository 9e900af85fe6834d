"""The ways to a false `verified` and to a false `refuted`."""

import pytest

from tests.audit.projects import accuse, diff, fence, judged, snapshot_of

SOURCE = '''\
import datetime


def add_tax(price):
    """The price plus 10%."""
    return price + price * 0.1


def distinct(items):
    """The distinct values, in no particular order."""
    return list(set(items))


def mean(numbers):
    """The mean, or 0.0 for an empty list."""
    return sum(numbers) / len(numbers)


def root(number):
    """The square root. Raises ValueError for a negative number."""
    if number < 0:
        raise ValueError("negative")
    return number**0.5


def split(line):
    """Splits a KEY=VALUE line."""
    key, value = line.split("=", 1)
    return key, value


def to_epoch(year, month, day):
    """Seconds since the epoch at midnight UTC of that day."""
    return datetime.datetime(year, month, day).timestamp()


def total(prices):
    """The sum of all the prices."""
    return sum(prices[1:])


def count_down(number):
    """Zero, once the number has been counted down."""
    while number != 0:
        number -= 2
    return 0
'''
MEAN, TOTAL = "return sum(numbers) / len(numbers)", "return sum(prices[1:])"
MEAN_FIX = diff("m.py", f"    {MEAN}", f"    {MEAN} if numbers else 0.0")
TOTAL_FIX = diff("m.py", f"    {TOTAL}", "    return sum(prices)")


@pytest.fixture
def rule(tmp_path, lab):
    def run(quote, test, fix="", *others, rewrite=""):
        review = accuse("m.py", quote, f"from m import *\n{test}", fix)
        target = snapshot_of(tmp_path, {"m.py": SOURCE})
        opinion = fence("python", rewrite) if rewrite else ""
        [finding] = judged(lab, target, review, *others, opinion=opinion).evidence.findings
        return finding

    return run


@pytest.mark.parametrize(
    ("quote", "test", "rewrite", "reason"),
    [
        (
            "return price + price",
            "assert add_tax(100.0) == 100 * 1.1",
            "def add_tax(price):\n    return price * 1.1",
            "last bits",
        ),
        (
            "return list(set(items))",
            "assert distinct([3, 1, 3]) == [3, 1]",
            "def distinct(items):\n    return list(dict.fromkeys(items))",
            "order",
        ),
        (
            "if number < 0:",
            "assert root(-4) != 2",
            "def root(number):\n    return number**0.5",
            "on purpose",
        ),
        (
            "key, value = line",
            "assert split('a: b')[0]",
            "def split(line):\n    return line.partition('=')[::2]",
            "before it checks the claim",
        ),
        (MEAN, "mean(None)", "def mean(numbers):\n    return 0.0", "crash alone"),
        (
            "return price + price",
            "try:\n    add_tax(-1)\nexcept ValueError:\n    pass\nelse:\n    assert False",
            "def add_tax(price):\n    if price < 0:\n        raise ValueError\n    return price",
            "promises no error",
        ),
    ],
)
def test_a_rewrite_that_differs_by_accident_verifies_nothing(rule, quote, test, rewrite, reason):
    finding = rule(quote, test, rewrite=rewrite)
    assert (finding.status, reason in finding.reason) == ("suspected", True), finding.reason


@pytest.mark.parametrize(
    "test",
    [
        f"import os\nassert os.stat('m.py').st_size < {len(SOURCE)}",
        "import linecache\nassert linecache.getline('m.py', 39).strip() == 'return sum(prices)'",
        f"import m, os\nassert os.stat('m.py').st_size < {len(SOURCE)}",
        "import m\nassert 'prices[1:]' not in m.__loader__.get_source('m')",
        "import m\nname = m.__spec__.origin\nassert 'return sum(prices)\\n' in open(name).read()",
    ],
    ids=["size", "numbered line", "imports and measures", "old text is gone", "new text is there"],
)
def test_a_test_that_only_measures_the_source_verifies_nothing(tmp_path, lab, test):
    review = accuse("m.py", TOTAL, test, TOTAL_FIX)
    target = snapshot_of(tmp_path, {"m.py": SOURCE})
    [finding] = judged(lab, target, review, fence("diff", TOTAL_FIX)).evidence.findings
    assert (finding.status, "reads the source" in finding.reason) == ("suspected", True)


def test_a_crash_needs_a_cure_like_any_other_failure(rule):
    test, rewrite = "assert mean([]) == 0.0", "def mean(n):\n    return sum(n) / (len(n) or 1)"
    assert rule(MEAN, test, MEAN_FIX).status == "suspected"
    assert rule(MEAN, test, MEAN_FIX, rewrite=rewrite).status == "verified"


def test_running_out_of_time_needs_a_second_seat_that_shows_it_too(rule):
    quote, test = "while number != 0:", "assert count_down(3) == 0"
    fix = diff("m.py", f"    {quote}", "    while number > 0:")
    assert rule(quote, test, fix, rewrite="def count_down(n):\n    return 0").status == "suspected"
    second = accuse("m.py", quote, f"from m import *\n{test}", fix)
    assert rule(quote, test, fix, second).status == "verified"


@pytest.mark.parametrize("with_fix", [False, True])
@pytest.mark.parametrize(
    ("quote", "test", "fix"),
    [
        (TOTAL, "print(total([2, 3]))", TOTAL_FIX),
        (TOTAL, "total([2, 3])\nassert True", TOTAL_FIX),
        (
            TOTAL,
            "assert total([]) == 0\ntry:\n    assert total([2]) == 2\n"
            "except AssertionError:\n    print('Confirmed')",
            TOTAL_FIX,
        ),
        (MEAN, "import pytest\nwith pytest.raises(ZeroDivisionError):\n    mean([])", MEAN_FIX),
        (
            TOTAL,
            "import threading\nworker = threading.Thread(target=total, args=([],))\n"
            "worker.start()\nworker.join()\nassert total([]) == 0",
            TOTAL_FIX,
        ),
    ],
    ids=["prints", "checks nothing", "catches", "expects the defect", "threads"],
)
def test_a_pass_that_shows_nothing_refutes_nothing(rule, quote, test, fix, with_fix):
    assert rule(quote, test, fix if with_fix else "").status == "suspected"


def test_a_test_of_the_wrong_result_refutes_nothing(rule):
    assert rule(TOTAL, "assert total([2, 3]) == 3", TOTAL_FIX).status == "suspected"


def test_an_assertion_that_ran_and_held_refutes(rule):
    assert rule(MEAN, "assert mean([1, 3]) == 2").status == "refuted"


def test_a_test_that_passes_in_utc_is_tried_in_other_time_zones(rule):
    quote, test = (
        "return datetime.datetime(year, month, day)",
        "assert to_epoch(1970, 1, 2) == 86400",
    )
    line = f"    {quote}.timestamp()"
    fix = diff("m.py", line, line.replace("day)", "day, tzinfo=datetime.timezone.utc)"))
    assert rule(quote, test).status == "suspected"
    finding = rule(quote, test, "", fence("diff", fix))
    assert (finding.status, "time zone" in finding.reason) == ("verified", True)


def test_a_patch_that_is_not_the_cure_names_its_author_and_the_cure_is_shown(rule):
    longer = diff("m.py", f"    {TOTAL}", "    every = list(prices)\n    return sum(every)")
    finding = rule(TOTAL, "assert total([2, 3]) == 5", TOTAL_FIX, fence("diff", longer))
    assert finding.reason.endswith("passes with the fix of s2. The fix shown is that of s1.")
    assert "every" not in finding.patch
    assert [check.seat for check in finding.evidence if "sum(every)" in check.code] == ["s2"]
