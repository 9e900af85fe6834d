import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalboard.workspace.diff_writer import render_diff
from coalboard.workspace.merging import merge_changes
from coalboard.workspace.patches import PatchError, apply_diff
from tests.workspace.projects import Project

CART = (
    "def total(prices):  \n    n = 0\n\n    return sum(prices[1:])\n\n\ndef other():\n    n = 0\n"
)
MENDED = CART.replace("[1:]", "")
CHANGE = "-    return sum(prices[1:])\n+    return sum(prices)\n"
HEADER = "--- a/shop/cart.py\n+++ b/shop/cart.py\n"
FILES = {"shop/cart.py": CART, "q.sql": "-- old\nselect 1", "a/x.py": "x\n"}


@pytest.mark.parametrize(
    "diff",
    [
        f"{HEADER}@@ -90,7 +12,1 @@\n     n = 0\n \n{CHANGE}",
        f"{HEADER}@@\n def total(prices):\n     n = 0\n\n{CHANGE}\n\n",
        f"{HEADER}@@ ... @@\ndef total(prices):\n    n = 0\n\n{CHANGE}",
        f"--- shop/cart.py\t2020-01-01 00:00\n+++ ./shop/cart.py\n@@ -4 +4 @@\n{CHANGE}",
        f"--- a/cart.py\n+++ b/cart.py\n{CHANGE}",
        f"--- shop/cart.py.orig\n+++ shop/cart.py\n@@\n{CHANGE}",
        f"diff --git a/shop/cart.py b/shop/cart.py\nindex 12..34 100644\n@@ -1 +1 @@\n{CHANGE}",
        f"*** Begin Patch\n*** Update File: shop/cart.py\n@@ def total\n{CHANGE}*** End Patch\n",
        f"{HEADER}@@\n{CHANGE}".replace("\n", "\r\n"),
        f"```diff\n{CHANGE}```\nThat mends it.",
        "- return sum(prices[1:])\n+ return sum(prices)",
        CHANGE,
    ],
)
def test_sloppy_diffs_apply(diff):
    assert apply_diff(diff, FILES.get, "shop/cart.py") == {"shop/cart.py": MENDED}


@pytest.mark.parametrize(
    ("diff", "files"),
    [
        ("--- /dev/null\n+++ b/n.py\n@@ -0,0 +1,9 @@\n+a\n\n+b\n", {"n.py": "a\n\nb\n"}),
        ("--- a/n.py\n+++ b/n.py\n@@\n+a\n\\ No newline at end of file\n", {"n.py": "a"}),
        ("--- a/q.sql\n+++ /dev/null\n", {"q.sql": None}),
        ("--- q.sql\n+++ q.sql\n@@\n--- old\n+++ new\n select 1\n", {"q.sql": "++ new\nselect 1"}),
        ("--- a/x.py\n+++ a/x.py\n@@\n-x\n+y\n", {"a/x.py": "y\n"}),
        (
            "diff --git a/q.sql b/r.sql\nrename from q.sql\nrename to r.sql\n",
            {"q.sql": None, "r.sql": FILES["q.sql"]},
        ),
        (
            f"{HEADER}@@ -8 +8 @@\n-    n = 0\n+    n = 1\n@@\n{CHANGE}",
            {"shop/cart.py": MENDED[:-2] + "1\n"},
        ),
        (
            f"{HEADER}@@ -4,9 +4,9 @@\n{CHANGE}--- q.sql\n+++ q.sql\n@@\n-select 1\n+select 2\n",
            {"shop/cart.py": MENDED, "q.sql": "-- old\nselect 2"},
        ),
    ],
)
def test_files_are_created_deleted_renamed_and_changed_together(diff, files):
    assert apply_diff(diff, FILES.get) == files


@pytest.mark.parametrize(
    ("diff", "message"),
    [
        (f"{HEADER}@@ -5 +5 @@\n-    n = 0\n+    n = 1\n", "ambiguous: it fits at lines 2 and 8"),
        (f"{HEADER}@@\n-    return 7\n+    return 8\n", "has no line 'return 7'"),
        (f"{HEADER}@@\n def other():\n{CHANGE}", "not together"),
        (f"{HEADER}@@ -2,0 +3 @@\n+    pass\n", "no context"),
        (f"{HEADER}@@\n{CHANGE}@@\n{CHANGE}", "same lines"),
        (f"{HEADER}@@\n-def other():\n-n = 0\n+pass\n", "indentation"),
        ("--- /dev/null\n+++ b/q.sql\n@@\n+x\n", "which exists"),
        ("--- a/no.py\n+++ b/no.py\n@@\n-x\n+y\n", "no file no.py"),
        ("diff --git a/l b/l\nnew file mode 120000\n@@\n+/etc\n", "a link"),
        (CHANGE, "names no file"),
        ("Just words.", "changes nothing"),
    ],
)
def test_a_diff_that_does_not_fit_is_refused_with_the_reason(diff, message):
    with pytest.raises(PatchError, match=message):
        apply_diff(diff, FILES.get)


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "b/../x",
        "/tmp/x",
        "C:\\x",
        "..\\x",
        ".git/x",
        "s/.GIT./x",
        ".coalboard/x",
    ],
)
def test_paths_outside_the_project_are_refused(path):
    with pytest.raises(PatchError, match=r"outside the project|inside \.git"):
        apply_diff(f"--- /dev/null\n+++ {path}\n@@\n+x\n", FILES.get)


LINES = st.sampled_from(
    ["a", "b", "", " ", "  a", "-- a", "++ b", "@@", "\\ x", "```", "é\f", "..."]
)
TEXTS = st.none() | st.lists(LINES, max_size=25).map("\n".join)
TREES = st.fixed_dictionaries(dict.fromkeys(["a/f.py", "my é.txt", 'q"uote'], TEXTS))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(TREES, TREES)
def test_a_rendered_diff_applies_again(before, after):
    changed = {path: text for path, text in after.items() if text != before[path]}
    diff = render_diff(after, before.get)
    assert (apply_diff(diff, before.get) if diff else {}) == changed


@settings(derandomize=True, deadline=None, max_examples=40)
@given(TREES, TREES)
def test_git_accepts_a_rendered_diff(before, after):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.write({path: text for path, text in before.items() if text is not None})
        project.git("apply", "--allow-empty", stdin=render_diff(after, before.get).encode())
        files = {path: data for path, (data, _) in project.contents().items() if data is not None}
    assert files == {path: text.encode() for path, text in after.items() if text is not None}


def test_a_long_file_gets_a_short_diff():
    lines = [f"line {n}\n\n" for n in range(3000)]
    before = {"f": "".join(lines)}
    after = {"f": "".join("new\n\n" if n % 500 == 7 else line for n, line in enumerate(lines))}
    diff = render_diff(after, before.get)
    assert (diff.count("\n-line"), diff.count("\n+new")) == (6, 6)
    assert apply_diff(diff, before.get) == after


PIECES = [
    *HEADER.split("\n"),
    *CHANGE.split("\n"),
    "@@",
    "@@ -0,0 +1 @@",
    "+++ /dev/null",
    "-",
    "+",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "--- /dev/null", "\\ No"]) | st.text(max_size=6)))
def test_any_text_gives_a_change_or_a_patch_error(lines):
    with suppress(PatchError):
        changed = apply_diff("\n".join(lines), FILES.get, "shop/cart.py")
        assert changed and all(text != FILES.get(path) for path, text in changed.items())


def test_a_merge_never_runs_two_lines_together():
    merged = merge_changes({"f": "a\nB"}, {"f": "a\nb\nc\n"}, {"f": "a\nb\n"}.get)
    assert merged == {"f": "a\nB\nc\n"}
