"""What a diff audit proves with no model, and the status that it gives."""

import json

import pytest

import coalboard
from coalboard.workspace.scope import MAX_REVIEWED_BYTES
from tests.support.projects import needs
from tests.workspace.projects import Project

PICTURE = b"\x89PNG\0\0\1\0\0"
REFUNDS = {
    "repo.py": "def refunded(rows):\n    return sum(rows)\n",
    "service.py": "import repo\n\n\ndef left(rows):\n    return 100 - repo.refunded(rows)\n",
    "test_service.py": (
        "import unittest\n\nimport service\n\n\nclass Left(unittest.TestCase):\n"
        "    def test_some(self):\n        self.assertEqual(service.left([60]), 40)\n\n"
        "    def test_old(self):\n        self.assertEqual(service.left([]), 1)\n"
    ),
}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def review(project, *paths, **options):
    options = {"diff": "HEAD", "gates_only": True, **options}
    return coalboard.audit(paths or ".", root=project.root, **options)


def places(ruling, status="verified"):
    found = [each for each in ruling.findings if each.status == status and not each.waived]
    assert all(each.introduced for each in found)
    return sorted(f"{each.path}:{each.line}" for each in found)


@pytest.mark.parametrize("command", [None, "python -m unittest"])
def test_only_a_test_that_passed_on_the_base_fails_the_change(project, command):
    project.commit(REFUNDS).write({"repo.py": f"# In cents.\n{REFUNDS['repo.py']}"})
    harmless = review(project, test=command)
    assert (harmless.status, harmless.exit_code) == ("clean", 0)
    project.write({"repo.py": REFUNDS["repo.py"].replace("(rows)\n", "(rows) / 100\n")})
    ruling = review(project, test=command)
    [found] = ruling.findings
    assert (ruling.exit_code, found.status, found.introduced) == (1, "verified", True)
    assert "test_some" in found.claim and "test_old" not in found.claim


def test_a_change_that_stops_a_test_file_from_loading_is_caught(project):
    project.commit(REFUNDS).write({"repo.py": REFUNDS["repo.py"] + "LIMIT = int('many')\n"})
    assert [(each.rule, each.status) for each in review(project).findings] == [
        ("tests", "verified")
    ]


def test_a_test_that_can_no_longer_run_leaves_the_audit_incomplete(project):
    passing = REFUNDS["test_service.py"].replace(", 1)", ", 100)")
    project.commit(REFUNDS | {"test_service.py": passing})
    ruling = review(project.write({"repo.py": "import not_installed\n" + REFUNDS["repo.py"]}))
    assert ruling.status == "incomplete" and "passes on the base" in ruling.not_checked[0]


@pytest.mark.parametrize("deleted", ["repo.py", "repo/__init__.py"])
def test_a_module_that_the_change_deletes_is_not_to_be_installed(project, deleted):
    passing = REFUNDS["test_service.py"].replace(", 1)", ", 100)")
    files = {deleted: REFUNDS["repo.py"], "service.py": REFUNDS["service.py"]}
    project.commit(files | {"test_service.py": passing}).git("rm", "-q", deleted)
    [gap] = review(project).not_checked
    assert f"{deleted} is no longer there" in gap and "Install" not in gap


@pytest.mark.node
def test_a_deleted_module_is_not_replaced_by_an_empty_one(project):
    test = "require('../lib/fees');\ntest('loads', () => {});\n"
    project.commit({"lib/fees.js": "exports.fee = 1;\n", "test/fees.test.js": test})
    project.git("rm", "-q", "lib/fees.js")
    assert "tests" in [each.rule for each in review(project).findings]


@needs("go")
def test_a_change_that_breaks_the_build_is_not_clean(project):
    test = 'package m\n\nimport "testing"\n\nfunc TestOne(t *testing.T) { One() }\n'
    source = "package m\n\nfunc One() int { return 1 }\n"
    project.commit({"go.mod": "module m\n\ngo 1.18\n", "m.go": source, "m_test.go": test})
    ruling = review(project.write({"m.go": source.replace("1", "one")}))
    assert ruling.status == "incomplete" and "undefined: one" in ruling.not_checked[0]
    assert review(project.write({"m.go": source, "m_test.go": "package m\n"})).status == "clean"


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"repo.py": "import os\nos.abort()\n" + REFUNDS["repo.py"]}, "incomplete"),
        ({"test_service.py": "import pytest\n@pytest.mark.skip\ndef test_it(): pass\n"}, "clean"),
    ],
)
def test_tests_that_end_early_are_a_gap_and_skipped_ones_are_not(project, files, status):
    assert review(project.commit(REFUNDS).write(files)).status == status


def test_a_failure_that_does_not_repeat_is_not_verified(project):
    project.commit(REFUNDS)
    flaky = "import os\nrefunded = sum if os.path.exists('.coalboard-second-run') else len\n"
    ruling = review(project.write({"repo.py": flaky}))
    assert [each.status for each in ruling.findings] == ["suspected"]


def test_python_imports_of_what_was_removed_are_found_in_any_file(project):
    project.commit(
        {
            "src/shop/__init__.py": "from .tax import *\n",
            "src/shop/tax.py": "RATE = 1\nOLD = 2\n\n\ndef moved():\n    pass\n",
            "src/shop/fees.py": "FEE = 1\n",
            "src/shop/lazy.py": "LATE = 1\n",
            "src/shop/grown.py": "SIZE = 1\n",
            "src/shop/cart.py": "from . import fees\nfrom .tax import (\n    RATE,\n    OLD,\n)\n",
            "app.py": "import shop.fees\nfrom shop import OLD, tax\n\nprint(tax.OLD, tax.RATE)\n",
            "fine.py": (
                "from shop.grown import SIZE\nfrom shop.lazy import LATE\n"
                "from shop.tax import moved\nimport json\n\n"
                "try:\n    import shop.fees\nexcept ImportError:\n    pass\n"
            ),
            "unsure.py": "import sys\n\nimport toml\n\nif sys:\n    from shop.tax import OLD\n",
            "stale.py": "from shop.tax import NEVER\n",
            "json.py": "",
            "toml.py": "",
        }
    )
    project.git("rm", "-q", "src/shop/fees.py", "json.py", "toml.py", "src/shop/grown.py")
    project.write(
        {
            "src/shop/tax.py": "from os import getcwd as moved\n\nRATE = 1\n",
            "src/shop/lazy.py": "def __getattr__(name):\n    return 1\n",
            "src/shop/grown/__init__.py": "SIZE = 1\n",
            "requirements.txt": "toml\n",
        }
    )
    ruling = review(project)
    cart = "src/shop/cart.py"
    assert places(ruling) == ["app.py:1", "app.py:2", "app.py:4", f"{cart}:1", f"{cart}:4"]
    assert places(ruling, "suspected") == ["unsure.py:3", "unsure.py:6"]
    assert (ruling.status, ruling.exit_code) == ("defects", 1)


def test_javascript_imports_of_what_was_removed_are_found_in_any_file(project):
    project.commit(
        {
            "lib/index.ts": "export * from './tax.js';\n",
            "lib/tax.ts": "export const rate = 1, old = 2;\nexport default rate;\n",
            "lib/fees.js": "exports.fee = 1;\n",
            "lib/sums.cjs": "module.exports = { add() {}, sub: 1 };\n",
            "lib/open.cjs": "module.exports = { any: 1 };\n",
            "a.ts": "import { rate,\n  old as o } from './lib';\nimport tax from './lib/tax';\n",
            "b.js": "require('./lib/fees');\nconst { add, sub } = require('./lib/sums.cjs');\n",
            "fine.js": (
                "const { any } = require('./lib/open.cjs');\n"
                "try { require('./lib/fees'); } catch {}\n"
                "const { sub = 1 } = require('./lib/sums.cjs'); // require('./lib/fees')\n"
            ),
        }
    )
    project.git("mv", "lib/fees.js", "lib/charges.js")
    project.write(
        {
            "lib/tax.ts": "export const rate = 1;\n",
            "lib/sums.cjs": "module.exports = { add() {} };\n",
            "lib/open.cjs": "module.exports = { ...require('node:path') };\n",
        }
    )
    assert places(review(project)) == ["a.ts:2", "a.ts:3", "b.js:1", "b.js:2"]


def test_links_to_what_was_removed_are_found_in_any_page(project):
    links = ("guide.md#set-up", "guide.md#use", "art/my%20logo.png", "old.md", "never.md")
    project.commit(
        {
            "README.md": "".join(f"[a]({link})\n" for link in links),
            "guide.md": "# Guide\n\n## Set up\n\n## Use\n\n![a](art/my%20logo.png)\n",
            "old.md": "# Old\n\nSee the [guide](guide.md), which says more than this page does.\n",
            "art/my logo.png": PICTURE,
        }
    )
    project.git("rm", "-q", "art/my logo.png")
    (project.root / "docs").mkdir()
    project.git("mv", "old.md", "docs/old.md")
    project.write({"guide.md": "# Guide\n\n## Use\n\n![a](art/my%20logo.png)\n"})
    broken = ["README.md:1", "README.md:3", "README.md:4", "docs/old.md:3", "guide.md:5"]
    assert places(review(project)) == broken


def test_a_commit_of_pictures_and_lock_files_passes_with_nothing_to_check(project):
    project.commit({"a.py": ""}).write({"logo.png": PICTURE, "uv.lock": "version = 1\n"})
    ruling = review(project, gates_only=False, model="host")
    assert (ruling.status, ruling.exit_code, ruling.usage.calls) == ("clean", 0, 0)
    assert ruling.reason == "There was nothing to check: 2 files are listed as skipped."


@pytest.mark.parametrize(
    ("files", "paths", "status"),
    [
        ({"big.py": "x = 1\n" * (MAX_REVIEWED_BYTES // 5), "a.md": "# A\n"}, (), "incomplete"),
        ({"big.log": "x = 1\n" * (MAX_REVIEWED_BYTES // 5), "a.md": "# A\n"}, (), "clean"),
        ({"bad.py": b"x = 1\0\0\0", "a.md": "# A\n"}, (), "incomplete"),
        ({"sum.rb": "def sum(\n"}, (), "incomplete"),
        ({"sum.rb": "def sum(\n", "a.md": "# A\n"}, ("sum.rb", "a.md"), "incomplete"),
        ({"sum.rb": "def sum(\n", "a.md": "# A\n"}, (), "clean"),
    ],
    ids=["too large", "a large log", "unreadable", "no check ran", "named", "not named"],
)
def test_source_that_was_never_checked_makes_the_audit_incomplete(project, files, paths, status):
    project.commit({"LICENSE": ""}).write(files)
    for diff in ("HEAD", None):
        ruling = review(project, *paths, diff=diff)
        assert (ruling.status, ruling.exit_code) == (status, 3 * (status != "clean"))
        if status == "clean":
            assert ruling.reason.startswith("Nothing was found in 1 file, checked by ")
        else:
            assert ruling.not_checked[0].startswith(next(iter(files)))


def test_a_test_that_needs_a_withheld_value_is_only_suspected(project):
    check = "import local\nassert local.NAME == 'Acme Limited', local.NAME\n"
    project.commit({".gitignore": "local.py\n", "check.py": check})
    project.write({"local.py": "NAME = 'Acme Limited'\n"})
    ruling = review(project, "check.py", diff=None, test="python check.py")
    assert [each.status for each in ruling.findings] == ["suspected"]


def test_a_run_from_a_subfolder_sees_the_project_and_keeps_its_own_paths(project, monkeypatch):
    page = "# A\n\n[b](gone.md)\n"
    fees = '"""\n>>> RATE\n\'5\'\n"""\nfrom core.rates import RATE\n'
    rates = "import pathlib\nRATE = (pathlib.Path(__file__).parents[1] / 'rate.txt').read_text()\n"
    project.commit(
        {"core/rates.py": rates, "rate.txt": "5", "shop/fees.py": fees, "shop/a.md": page}
    )
    project.commit({"README.md": "[fees](shop/fees.py)\n"})
    folder = project.root / "shop"
    [alone] = coalboard.audit("a.md", gates_only=True, root=folder).findings
    baseline = folder / ".coalboard/known.json"
    baseline.write_text(json.dumps({"format": 1, "findings": [{"fingerprint": alone.fingerprint}]}))
    monkeypatch.chdir(folder)
    ruling = coalboard.audit(gates_only=True, baseline=baseline, test="test -f fees.py")
    assert (ruling.status, ruling.scope, ruling.not_checked) == ("clean", ("a.md", "fees.py"), ())
    assert [(each.path, each.waived) for each in ruling.findings] == [("a.md", "baseline")]
    project.git("rm", "-q", "shop/fees.py")
    assert places(coalboard.audit(diff="HEAD", gates_only=True)) == ["../README.md:1"]
