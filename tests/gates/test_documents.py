import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalboard.judging.gates import check_files, run_gates


def found(text, path="a.md"):
    return [(f.status, f.rule, f.line) for f in check_files({path: text}).findings]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A\n\n### B\n", [("heading-increment", 3)]),
        ("A\n===\n\nB\n---\n\n#### C\n", [("heading-increment", 7)]),
        ("A\n===\n\n# B\n", [("single-title", 4)]),
        ("---\ntitle: x\n# note\n---\n# A\n### B\n", [("heading-increment", 6)]),
        ("\ufeff# A\r\n\r\n### B\r\n", [("heading-increment", 3)]),
        ("---\n\n# A\n\n### B\n\n---\n", [("heading-increment", 5)]),
        ("+++\n# note\ntitle = 'x'\n+++\n# A\n", []),
        ("# A\n```sh\n# comment\n```\n~~~\n#### x\n~~~\n\n    # code\n", []),
        ("# A\n<!--\n# old\n#### older\n-->\n## B\n", []),
        ("# A\n\n<h2>B</h2>\n\n### C\n", []),
        ("# A\n## B\n> # quoted\n\n### C\n", []),
        ("# A\n\n$$\nx\n=\ny\n$$\n", []),
        ("# A\n{% highlight sh %}\n# comment\n{% endhighlight %}\n", []),
        ("### Starts deep\n#### B\n## C\n", []),
    ],
)
def test_headings(text, expected):
    assert found(text) == [("verified", *each) for each in expected]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(1, 6), min_size=1, max_size=10))
def test_every_skipped_level_is_found_on_its_line(levels):
    text = "".join(f"{'#' * level} Part\n\n" for level in levels)
    skips = [2 * i + 1 for i in range(1, len(levels)) if levels[i] > levels[i - 1] + 1]
    assert [line for _, rule, line in found(text) if rule == "heading-increment"] == skips


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Total: 12 * 12 = 154.", "verified"),
        ("We pay $1,200 + $350 = $1,450 a month.", "verified"),
        ("| cost | 200 * 15% = 35 |", "verified"),
        ("10 / 3 = 3.33, 1/4 = 25%, and 22 / 7 ≈ 3.1.", None),
        ("```\n2 + 2 = 5\n```", None),
        ("<!-- 2 + 2 = 5 -->", None),
        ("It is wrong to say 2 + 2 = 5.", None),
        ("Common mistakes:\n\n- 7 * 8 = 54", "suspected"),
        ("| wrong | right |\n|-|-|\n| 7 * 8 = 54 | 56 |", "suspected"),
        ("In C, `7 / 8 * 8 = 0`.", "suspected"),
        ("We add 100 + 200 +\n300 + 5 = 605.", None),
        ("Solve x + 2 * 3 = 10.", None),
    ],
)
def test_equations(text, status):
    assert found(f"Intro.\n\n{text}\n") == (
        [(status, "wrong-equation", 3 + text.count("\n"))] if status else []
    )


def test_links(project, lab):
    target = project(
        {
            "docs/a.md": """\
                # Café & `code`
                [ok](b%20c.md#set-up-1) [ok](<b c.md#named>) [ok](#café--code) [ok](../img/)
                [ok](https://example.invalid/x.md) [ok](b%20c) [ok](../../issues) `[no](no.md)`
                ![gone](../img/gone.png)
                [gone](b%20c.md#set-up-2)
                [gone][label] [ok](b%20c.html) [ok](#top)
                [page](guide)
                <img src="gone.svg"> <!-- [no](no.md) -->

                [label]: gone.md
                [//]: unused
                """,
            "docs/b c.md": "## Set up\n## Set up\n<a id='named'></a>\n",
            "img/x.txt": "",
        }
    )
    evidence = run_gates(target, lab)
    assert sorted((f.line, f.status, f.rule) for f in evidence.findings) == [
        (4, "verified", "dead-link"),
        (5, "verified", "dead-anchor"),
        (7, "suspected", "dead-link"),
        (8, "verified", "dead-link"),
        (10, "verified", "dead-link"),
    ]


def test_what_a_site_generator_supplies_is_never_verified_dead(project, lab):
    files = {
        "docs/conf.py": "",
        "docs/a.md": "[x](shop.Cart) [y](api.md#shop.Cart) [z](gone.md)\n",
        "docs/api.md": "::: shop\n",
    }
    evidence = run_gates(project(files), lab)
    assert sorted((f.status, f.rule) for f in evidence.findings) == [
        ("suspected", "dead-anchor"),
        ("verified", "dead-link"),
    ]
    assert "cross-references" in evidence.not_checked[0]


def test_links_to_unknown_files_are_left_alone_without_a_project():
    assert found("[a](other.md) [b](#gone)") == [("verified", "dead-anchor", 1)]


def test_a_gate_gives_one_check_however_many_files():
    evidence = check_files({f"{n}.md": "# A\n### B\n" for n in range(3)})
    (check,) = (check for check in evidence.checks if check.summary.startswith("headings"))
    assert (check.outcome, check.summary) == ("failed", "headings: 3 files, 3 findings")


def test_files_that_defeat_a_gate_are_listed_and_the_rest_are_checked():
    files = {"deep.json": "[" * 200_000, "long.md": "x" * 2_000_001, "z.json": "{"}
    files |= {"deep.py": "[" * 200_000, "z.py": "def"}
    evidence = check_files(files)
    assert [finding.path for finding in evidence.findings] == ["z.json", "z.py"]
    assert sorted(gap.split(":")[0] for gap in evidence.not_checked) == [
        "deep.json",
        "deep.py",
        "long.md",
    ]


def test_source_that_is_too_long_for_the_gates_is_a_gap_and_data_is_not():
    evidence = check_files({"long.md": "x" * 2_000_001, "long.json": "1" * 2_000_001})
    assert [gap.split(":")[0] for gap in evidence.gaps] == ["long.md"]


@pytest.mark.parametrize("program", ["/bin/sh", "/no/such/ruff"])
def test_a_gate_that_fails_leaves_a_gap(monkeypatch, program):
    monkeypatch.setattr("ruff.find_ruff_bin", lambda: program)
    (gap,) = check_files({"a.py": "def"}).gaps
    assert "lint not checked: the gate failed" in gap


@pytest.mark.parametrize(
    "text",
    [
        "<!-- Licence -->\n---\n# note\ntitle: A\n---\n\n# A\n\n## B\n",
        "<!-- Licence -->\n\n---\ntitle: A\n---\n\n#### B\n",
        "---\ntitle: My page\n---\n\n# One\n\n# Two\n\n[up](#my-page)\n",
        "# A\n\n## B\n\n# [Linux](#tab/linux)\n\n### C\n\n# [Mac](#tab/mac+arm)\n\n---\n",
        "<!-- markdownlint-disable MD025 -->\n\n# A\n\n# B\n",
        "<!-- markdownlint-disable -->\n\n# A\n\n### B\n\n[x](#gone)\n",
        "# A\n\n<!-- markdownlint-disable-next-line heading-increment -->\n### B\n",
        "# A\n\n# B <!-- markdownlint-disable-line single-h1 -->\n",
        "# A\n\n# B\n\n<!-- markdownlint-disable-file headings -->\n",
        '# A\n\n# B\n\n<!-- markdownlint-configure-file {\n "MD025": false\n} -->\n',
        "# A\n\n[](#preventEval)\n",
        "On a 12-hour clock, 9 + 5 = 2.\n",
        "The shift starts at that time: 9.45 + 0.30 = 10.15.\n",
        "Summe: 1.000 + 500 = 1.500\n",
        "Zusammen 12 * 1.250,50 = 15.006 Euro.\n",
    ],
)
def test_valid_markdown_is_not_accused(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "<!-- markdownlint-disable MD013 -->\n\n# A\n\n# B\n",
        "<!-- markdownlint-disable -->\n# A\n<!-- markdownlint-enable MD025 -->\n\n# B\n",
        "<!-- markdownlint-capture -->\n<!-- markdownlint-disable -->\n# A\n"
        "<!-- markdownlint-restore -->\n# B\n",
    ],
)
def test_a_rule_that_is_on_again_is_applied(text):
    assert found(text) == [("verified", "single-title", 5)]


@pytest.mark.parametrize(
    ("settings", "rules"),
    [
        ({".markdownlint.json": '{"MD025": false}'}, ["heading-increment"]),
        ({".markdownlint.jsonc": '{\n\t// Slides.\n\t"default": false,\n}'}, []),
        ({".markdownlint.yaml": "default: false\nMD001: true\n"}, ["heading-increment"]),
        ({".markdownlint-cli2.yaml": "config:\n  heading-increment: false\n"}, ["single-title"]),
        ({".markdownlint-cli2.jsonc": '{"ignores": ["docs/**"]}'}, []),
        ({".markdownlintignore": "docs/\n"}, []),
        ({".markdownlint.cjs": "module.exports = { MD001: false };"}, ["single-title"]),
        ({"docs/.markdownlint.yml": "extends: ../b.yml\n", "b.yml": "headings: false\n"}, []),
        ({"other/.markdownlint.yml": "default: false\n"}, ["single-title", "heading-increment"]),
    ],
)
def test_markdownlints_configuration_is_honoured(settings, rules):
    findings = check_files({"docs/a.md": "# A\n\n# B\n\n### C\n", **settings}).findings
    assert [finding.rule for finding in findings] == rules


def test_a_wrong_german_sum_is_recomputed_with_its_own_marks():
    (finding,) = check_files({"a.md": "Summe: 1.000 + 500 = 1.600\n"}).findings
    assert finding.claim == "`1.000 + 500 = 1.600` does not hold: it comes to 1500."


def test_a_sum_that_would_hold_on_a_clock_is_only_suspected():
    assert found("So 9 + 5 = 2.\n") == [("suspected", "wrong-equation", 1)]
