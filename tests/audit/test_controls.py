"""The control runs tell a test that runs a script or a query from one that only reads it."""

import pytest

from tests.audit.projects import accuse, diff, fence, judged, snapshot_of

FILES = {
    "clear.sh": """\
#!/bin/sh
clear_cache() {
  [ -n "$1" ] || return 0
  rm -f $1
}
half() {
  echo $(($1 / 3))
}
clear_cache "$1"
""",
    "orders.sql": """\
-- name: all
SELECT n FROM orders;

-- name: large
SELECT n FROM orders
WHERE n > 10;
""",
}
REFUSES = "clear.sh", '  [ -n "$1" ] || return 0', '  [ -n "$1" ] || return 1'
QUOTES = "clear.sh", "  rm -f $1", '  rm -f "$1"'
HALVES = "clear.sh", "  echo $(($1 / 3))", "  echo $(($1 / 2))"
LARGE = "orders.sql", "WHERE n > 10;", "WHERE n >= 10;"
DATABASE = """\
import re, sqlite3
db = sqlite3.connect(':memory:')
db.executescript('CREATE TABLE orders (n INT); INSERT INTO orders VALUES (10);')
text = open('orders.sql').read()
"""


@pytest.fixture
def rule(tmp_path, lab):
    def run(path, quote, fix, tag, test):
        review = accuse(path, quote.strip(), test, fix, tag=tag)
        result = judged(lab, snapshot_of(tmp_path, FILES), review, fence("diff", fix))
        [finding] = result.evidence.findings
        return finding

    return run


@pytest.mark.parametrize(
    ("bug", "tag", "test"),
    [
        (REFUSES, "sh", 'if sh clear.sh ""; then exit 1; fi'),
        (QUOTES, "sh", 'touch a "a b"\nsh clear.sh "a b"\n[ -e a ] || exit 1'),
        (HALVES, "sh", """eval "$(sed -n '/^half/,/^}/p' clear.sh)"\n[ "$(half 6)" = 3 ]"""),
        (LARGE, "python", f"{DATABASE}assert db.execute(text.split('large')[1]).fetchall()"),
        (
            LARGE,
            "python",
            f"{DATABASE}assert db.execute(text.strip('; \\n').split(';')[-1]).fetchall()",
        ),
    ],
    ids=["refuses", "spares a file", "one function", "named query", "last query"],
)
def test_a_test_that_runs_the_code_verifies(rule, bug, tag, test):
    finding = rule(bug[0], bug[1], diff(*bug), tag, test)
    assert finding.status == "verified", finding.reason


def test_a_test_may_need_only_that_a_new_file_exists(rule):
    fix = "--- /dev/null\n+++ b/settings.sh\n@@ -0,0 +1 @@\n+CACHE=cache\n"
    test = "[ -e settings.sh ] && sh settings.sh || exit 1"
    finding = rule("clear.sh", 'clear_cache "$1"', fix, "sh", test)
    assert finding.status == "verified", finding.reason


@pytest.mark.parametrize(
    "check",
    [
        "'WHERE n > 10;' not in text.splitlines()",
        "'WHERE n >= 10;' in text.splitlines()",
        r"re.search(r'orders\s+WHERE n >= 10', text)",
        r"not re.search(r'orders\s+WHERE n > 10', text)",
        r"'orders\nWHERE n > 10;\n' not in text",
        "text.splitlines()[5] != 'WHERE n > 10;'",
        "text.splitlines()[5] == 'WHERE n >= 10;'",
        f"text != {FILES['orders.sql']!r}",
        "db.execute(text.split(';')[0]).fetchall() and 'n > 10' not in text",
    ],
)
def test_a_test_that_reads_the_code_does_not(rule, check):
    finding = rule(*LARGE[:2], diff(*LARGE), "python", f"{DATABASE}assert {check}")
    assert (finding.status, "reads the source" in finding.reason) == ("suspected", True)
