import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coalboard.languages.values import from_python, write
from coalboard.runners.examples.reading import read_examples


def read(text, language="python"):
    examples = read_examples(text, "grow", language)
    return [(each.call, each.raises or write(each.expected, language)) for each in examples]


@pytest.mark.parametrize(
    "text",
    [
        ">>> grow(2, 'a')\n[1, True]",
        ">>> grow(2, 'a') == [1, True]",
        'assert grow(2, "a") == [1, True], "why"',
        "* grow(2, 'a') => [1, true]",
        "grow(2,'a') -> [1,True]  # why",
        "grow(2, \u201ca\u201d) \u279e [1, True]",
        "So `grow(2, 'a')` should return `[1, True]`.",
        "grow(2, 'a') returns [2] instead of [1, True]",
        "print(grow(2, 'a'))  # [1, True]",
        "| `grow(2, 'a')` | `[1, True]` |",
        "**Input:** n = 2, s = 'a'\n**Output:** [1, true]",
        "def grow(n, s):\nFor s = 'a', n = 2 the output should be [1, True].",
        "- 2, 'a' -> [1, True]",
        "For example, 2, 'a' gives [1, True].",
        "def grow(n, s):\n| s | n | result |\n|---|---|---|\n| `'a'` | 2 | [1, True] |",
    ],
)
def test_one_example_in_many_spellings(text):
    assert read(text) == [("grow(2, 'a')", "[1, True]")]


@pytest.mark.parametrize(
    "text",
    [
        "grow({a: null}); // => true",
        "console.log(grow({a: null})); // true",
        " * grow({'a': None})\n * // => True",
        "assert.strictEqual(grow({ a: null }), true);",
    ],
)
def test_javascript_examples(text):
    assert read(text, "javascript") == [('grow({"a": null})', "true")]


@pytest.mark.parametrize(
    "text",
    [
        "grow(n) returns 0 for small n",
        "grow(3) = 2 * grow(2)",
        "grow(1) returns 1,000",
        "2 * grow(3) == 8",
        "assert.notEqual(grow(3), 8)",
        "grow(3) != 8",
        "regrow(3) == 8",
        "grow(3) is 2 or 3",
        "grow(100) returns 25 primes",
        "grow(3) is true only on weekdays",
    ],
)
def test_what_is_no_example(text):
    assert read(text) == []


def test_examples_of_errors():
    session = ">>> grow(0)\nTraceback (most recent call last):\n  ...\nKeyError: 0"
    assert read(session) == [("grow(0)", "KeyError")]
    assert read("grow(-1) should raise a ValueError") == [("grow(-1)", "ValueError")]


scalars = st.none() | st.booleans() | st.integers() | st.text() | st.floats(-1e30, 1e30)
data = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(data)
def test_any_literal_is_read_back(value):
    [example] = read_examples(f"grow(1) == {value!r}", "grow", "python")
    assert example.expected == from_python(value)


@pytest.mark.parametrize(
    ("language", "spelled", "value"),
    [
        ("python", r"\033[0m\a\0", "\033[0m\a\0"),
        ("python", r"\U0001F600\N{DEGREE SIGN}\d", "\U0001f600\N{DEGREE SIGN}\\d"),
        ("javascript", r"\ud83d\ude00\u{1F600}\a", "\U0001f600\U0001f600a"),
    ],
)
def test_escapes_mean_what_they_do_in_the_language(language, spelled, value):
    [example] = read_examples(f"grow(1) => '{spelled}'", "grow", language)
    assert example.expected == value
