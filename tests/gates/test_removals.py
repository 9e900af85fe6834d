"""Imports and links that a diff breaks in files that it does not touch."""

import pytest

from coalboard.judging.gates import run_gates

FEES = "def rate():\n    return 1\n\n\ndef other():\n    return 2\n"
WITHOUT_RATE = {"fees.py": "def other():\n    return 2\n"}
SCRIPT = "export function rate() {}\nexport function other() {}\n"


@pytest.fixture
def found(project):
    def run(before, change):
        findings = run_gates(project(change, before), None).findings
        assert all(each.introduced for each in findings)
        return [(each.path, each.line, each.status) for each in findings]

    return run


@pytest.mark.parametrize(
    ("importer", "expected"),
    [
        ("from fees import rate\n", [(1, "verified")]),
        ("import fees\n\nfees.rate()\nfees.rate()\n", [(3, "verified")]),
        ("import os\n\nif os.name:\n    from fees import rate\n", [(4, "suspected")]),
        ("try:\n    from fees import rate\nexcept ImportError:\n    rate = None\n", []),
        ("try:\n    from fees import rate\nexcept* ImportError:\n    rate = None\n", []),
        ("from fees import other\n", []),
    ],
)
def test_a_removed_python_name(found, importer, expected):
    before = {"fees.py": FEES, "shop.py": importer}
    assert found(before, WITHOUT_RATE) == [("shop.py", *each) for each in expected]


@pytest.mark.parametrize(
    ("importer", "statuses"),
    [
        ("import { rate } from './fees.js';\n", ["verified"]),
        ("const { rate } = await import('./fees.js');\n", ["verified"]),
        ("if (a) { const { rate } = require('./fees'); }\n", ["suspected"]),
        ("try { const { rate } = require('./fees'); } catch {}\n", []),
        ("import { other } from './fees.js';\n", []),
    ],
)
def test_a_removed_javascript_name(found, importer, statuses):
    before = {"fees.js": SCRIPT, "shop.js": importer}
    change = {"fees.js": "export function other() {}\n"}
    assert found(before, change) == [("shop.js", 1, status) for status in statuses]


def test_a_removed_module_is_reported_once_for_each_importer(found):
    before = {"fees.py": FEES, "shop.py": "from fees import other, rate\nimport fees\n"}
    assert found(before, {"fees.py": None}) == [("shop.py", 1, "verified")]


def test_a_module_that_became_a_dependency_is_only_suspected(found):
    before = {"fees.py": FEES, "shop.py": "import fees\n", "requirements.txt": "rich\n"}
    change = {"fees.py": None, "requirements.txt": "rich\nfees\n"}
    assert found(before, change) == [("shop.py", 1, "suspected")]


@pytest.mark.parametrize("module", ["./types", "./types.js"])
def test_a_module_that_became_a_declaration_file_is_only_suspected(found, module):
    types = "export type Id = string;\n"
    before = {"types.ts": types, "shop.ts": f"import {{ Id }} from '{module}';\n"}
    assert found(before, {"types.ts": None}) == [("shop.ts", 1, "verified")]
    assert found(before, {"types.ts": None, "types.d.ts": types}) == [("shop.ts", 1, "suspected")]


def test_only_the_links_that_the_diff_broke_are_reported(found):
    before = {"a.md": "# A\n\n## Setup\n", "b.md": "[new](a.md#setup)\n[old](a.md#never)\n"}
    assert found(before, {"a.md": "# A\n"}) == [("b.md", 1, "verified")]
