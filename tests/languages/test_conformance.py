"""What every language must do. A new language adds one Sample."""

import random
from dataclasses import dataclass

import pytest

from coalboard.languages import all_languages, function_at, is_test_file, language_for


@dataclass(frozen=True)
class Sample:
    path: str
    source: str
    """A comment on line 1, then one function whose body holds 111 once."""
    name: str
    copy: str
    """The source with other names, comments and layout."""
    test_path: str
    test: str
    """A test that asserts something."""


SAMPLES = [
    Sample(
        "attestation.py",
        "# é\nclass Cart:\n    def total(self, n):\n        return n + 111\n",
        "Cart.total",
        "class Bag:\n  def total(me, x: int):\n    'Adds.'\n    return (x+111)",
        "pkg/test_cart.py",
        "assert total(1) == 2",
    ),
    Sample(
        "latest.js",
        "// é\nexport const total = (n) => {\n  return n + 111;\n};\n",
        "total",
        "let sum = (x) => { /* adds */ return x+111 }",
        "cart.test.js",
        "expect(total(1)).toBe(2)",
    ),
    Sample(
        "contest.ts",
        "// é\nclass Cart {\n  total(n: number) { return n + 111; }\n}\n",
        "Cart.total",
        "class Cart { total(x: number) {\nreturn x+111 } }",
        "__tests__/cart.ts",
        "assert.equal(total(1), 2)",
    ),
    Sample(
        "protest.sh",
        "# é\ntotal() {\n  n=$1; echo $((n + 111))\n}\n",
        "total",
        "sum() { x=$1\necho $((x + 111)); } # adds",
        "tests/cart.sh",
        '[ "$(total 1)" = 2 ]',
    ),
    Sample(
        "testimony.sql",
        "-- é\nCREATE VIEW total AS\n  SELECT n + 111 FROM t;\n",
        "total",
        "create view total as select n+111 from t",
        "tests/cart.sql",
        "SELECT 1 = 2 AS ok;",
    ),
    Sample(
        "latest.go",
        "// é\nfunc (c *Cart[T]) Total(n int) int {\n\treturn n + 111\n}\n",
        "Cart.Total",
        "func (b *Cart[T]) Total(x int) int { /* adds */ return x+111 }",
        "cart_test.go",
        'func TestIt(t *testing.T) { t.Errorf("no") }',
    ),
    Sample(
        "attests.rs",
        "// é\nimpl Cart {\n    #[inline]\n    fn total(n: u8) -> u8 { n + 111 }\n}\n",
        "Cart.total",
        "impl Cart { #[inline] fn sum(x: u8,) -> u8 {\nx+111 } }",
        "tests/cart.rs",
        "#[test] fn it() { assert_eq!(total(1), 2); }",
    ),
    Sample(
        "Contest.java",
        "// é\nclass Cart {\n  int total(int n) { return n + 111; }\n}\n",
        "Cart.total",
        "class Bag { int sum(int x) { /* adds */ return x+111; } }",
        "CartTest.java",
        "class T { void it() { assertEquals(2, total(1)); } }",
    ),
]
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.path)


def line_of(sample):
    return sample.source[: sample.source.index("111")].count("\n") + 1


@each_sample
def test_the_function_is_found_and_its_body_can_be_hidden(sample):
    language = language_for(sample.path)
    function = function_at(sample.path, sample.source, line_of(sample))
    assert function.name == sample.name
    assert b"111" in sample.source.encode()[slice(*function.body)]
    hidden = language.without_bodies(sample.source, [function])
    assert "111" not in hidden
    assert function.short_name in hidden
    assert any(line_of(sample) in lines for lines in language.statements(sample.source))
    assert 1 in language.statements(sample.source)[0]
    assert any(line_of(sample) in lines for lines in language.function_lines(sample.source))


@each_sample
def test_a_rewrite_replaces_only_what_it_really_offers(sample):
    language = language_for(sample.path)
    rewrite = sample.source.replace("111", "222")
    rewritten = language.with_rewrite(sample.source, rewrite, [sample.name])
    assert language.fingerprint(rewritten) == language.fingerprint(rewrite)
    assert language.with_rewrite(sample.source, rewrite, ["other"]) is None
    stub = language.without_bodies(sample.source, language.functions(sample.source))
    assert language.with_rewrite(sample.source, stub, [sample.name]) is None


@each_sample
def test_a_sabotaged_function_is_still_there_and_does_no_work(sample):
    language = language_for(sample.path)
    versions = language.sabotaged(sample.source, language.functions(sample.source)[0])
    assert versions
    for version in versions:
        # A compiled language keeps the old body below a return, so that its imports stay used.
        assert "111" not in version.partition("return" if version.count("return") else "\0")[0]
        assert "111" not in version or sample.path.endswith((".go", ".rs", ".java"))
        assert [each.name for each in language.functions(version)] == [sample.name]


@each_sample
def test_a_copy_has_the_same_fingerprint_and_other_code_has_not(sample):
    fingerprint = language_for(sample.path).fingerprint
    assert fingerprint(sample.copy) == fingerprint(sample.source)
    assert fingerprint(sample.source.replace("111", "112")) != fingerprint(sample.source)


@each_sample
def test_a_comment_changes_no_program(sample):
    language = language_for(sample.path)
    commented = f"{sample.source}\n{language.comment} return 7\n"
    assert language.fingerprint(commented) == language.fingerprint(sample.source)


@each_sample
def test_tests_are_told_from_source(sample):
    language = language_for(sample.path)
    assert is_test_file(sample.test_path)
    assert not is_test_file(sample.path)
    assert language.test_traits(sample.test).asserts
    assert not language.test_traits(sample.source).asserts


@pytest.mark.parametrize("language", all_languages(), ids=lambda language: language.name)
def test_no_method_raises_on_source_that_does_not_parse(language):
    chance = random.Random(0)
    for _ in range(60):
        first, second = (chance.choice(SAMPLES).source for _ in range(2))
        source = first[: chance.randrange(len(first))] + chance.choice("\0\ufeff{(\udc80 ") + second
        functions = language.functions(source)
        language.with_rewrite(source, second, [each.name for each in functions])
        language.test_traits(source), language.raises_at(source, 2), language.statements(source)
        assert isinstance(language.fingerprint(source), str)
        assert all(each.first_line <= each.last_line for each in functions)


@pytest.mark.parametrize(
    ("path", "source", "rewrite", "expected"),
    [
        (
            "a.go",
            'package a\nimport "fmt"\nfunc (c T) F() string { return fmt.Sprint(c) }',
            'import "strconv"\nfunc (t T) F() (s string) { return strconv.Itoa(k) }\nconst k = 1',
            'package a\nimport _ "fmt"\nimport "strconv"\n\n'
            "func (t T) F() (s string) { return strconv.Itoa(k) }\nconst k = 1\n",
        ),
        (
            "a.rs",
            "use a::B;\nfn f() -> B { B }",
            "use a::{B, c::{self, D}};\nfn f() -> B { c::g(D) }",
            "use a::B;\nuse a::c;\n\nuse a::c::D;\n\nfn f() -> B { c::g(D) }",
        ),
        (
            "A.java",
            "class A { int f() { return 1; } }",
            "static int K = 2;\nint f() { return g(); }\nint g() { return K; }",
            "class A { int f() { return g(); }\nstatic int K = 2;\nint g() { return K; } }",
        ),
        (
            "a.py",
            "import os\n\n@cache\ndef f(x):\n    return 1\n",
            "import re, json\nK = 2\nUNUSED = 3\ndef f(x):\n    return re.compile(K)\nprint(f(1))",
            "import os\n\nimport re\n@cache\ndef f(x):\n    return re.compile(K)\n\nK = 2\n",
        ),
        (
            "a.js",
            "import { a } from 'x';\nexports.f = (x) => 1;",
            "import { a, b } from 'x';\nfunction f(y) { return g(b); }\nfunction g() { return a; }",
            "import { a } from 'x';\nimport { b } from 'x';\n\n"
            "exports.f = (y) => { return g(b); };\n;function g() { return a; }\n",
        ),
    ],
)
def test_a_rewrite_brings_the_imports_and_helpers_that_it_needs(path, source, rewrite, expected):
    language = language_for(path)
    names = [language.functions(source)[0].name]
    assert language.with_rewrite(source, rewrite, names) == expected


@pytest.mark.parametrize(
    ("path", "test", "trait", "value"),
    [
        ("a.py", "m.fee = lambda x: 1", "replaces", {"fee"}),
        ("a.py", "with mock.patch('shop.cart.fee'): pass", "replaces", {"fee"}),
        ("a.py", "monkeypatch.setattr(m, 'fee', 1); self.x = 1", "replaces", {"fee"}),
        ("a.py", "inspect.getsource(f)", "reads_source", True),
        ("a.py", "from inspect import getsource as g", "reads_source", True),
        ("a.py", "assert 'x' in open('m.py').read()", "reads_source", True),
        ("a.py", "exec(open('m.py').read())", "reads_source", False),
        ("a.py", "threading.Thread(target=f)", "starts_threads", True),
        ("a.py", "with pytest.raises(E): f()", "catches_errors", True),
        ("a.js", "m.fee = () => 1; process.exitCode = 1", "replaces", {"fee"}),
        ("a.js", "vi.spyOn(m, 'fee')", "replaces", {"fee"}),
        ("a.js", "fs.readFileSync('./m.js').includes('x')", "reads_source", True),
        ("a.js", "eval(fs.readFileSync('./m.js', 'utf8'))", "reads_source", False),
        ("a.js", "const { f } = require('./m'); f.toString().includes('<')", "reads_source", True),
        ("a.js", "const n = f(1); n.toString()", "reads_source", False),
        ("a.js", "f().catch(console.log)", "catches_errors", True),
    ],
)
def test_traits(path, test, trait, value):
    assert getattr(language_for(path).test_traits(test), trait) == value
