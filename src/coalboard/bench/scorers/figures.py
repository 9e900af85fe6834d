"""Finds the figures in an answer, and reads how firmly it gives each as its result."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from coalboard.bench.scorers.layout import blocks, sentences, spell_out_tables, with_next

IN_PASSING, IN_PROSE, CONCLUDED, DECLARED = range(4)
FIGURE = re.compile(
    r"(?<![\w.^])(?P<sign>(?<![\d)] )-(?=[$\d]))?\$?(?P<digits>"
    r"\d{1,3}(?:,\d{2,3}){0,8},\d{3}(?!\d)(?:\.\d+)?"
    r"|\d{1,3}(?:[ '_]\d{3}(?!\d)){1,8}(?:[.,]\d+)?"
    r"|(?P<european>\d{1,3}(?:\.\d{3}){2,8}(?:,\d+)?|\d{1,3}\.\d{3},\d+|\d{1,30},\d{1,2}(?![\d,]))"
    r"|\d{1,30}(?:\.\d+)?)"
    r"(?:(?:e\+?| ?[x\u00d7*] ?10\^)(?P<exponent>-?\d{1,2})"
    r"|\** ?(?P<scale>thousand|million|billion|mio|mn|bn)\b|(?P<letter>(?-i:[kKMm]))\b)?",
    re.IGNORECASE,
)
_POWERS = {"thousand": 3, "k": 3, "million": 6, "mio": 6, "mn": 6, "m": 6, "billion": 9, "bn": 9}
_NOTATION = (
    (r"\{,\}", ","),
    (r"(?<=\d)(?:\\[,;! ]|,\\!)(?=\d)", ","),
    (r"\\times", "x"),
    (r"\\approx", "\u2248"),
    (r"\\boxed", " answer: "),
    (r"\\(?:mathbf|textbf)", "**"),
    (r"\\(?:text|mathrm)|[{}]", ""),
    ("\u2076", "^6"),
    (r"USD|EUR|(?<!\w)_+|_+(?!\w)", " "),
)
_DECLARES = re.compile(
    r"\b(?:answer|correction|actually|final result|it should be)\b(?: is| should be| it's| it is)?"
    r"(?:\W|about|approximately|roughly)*$"
)
_CONCLUDES = re.compile(
    r"\b(?:answer|final|ending|future value|grows? to|end up|you(?:'ll| will| would) have|so|thus"
    r"|therefore|in total|result|correct|balance (?:is|will be|after|of)|comes to"
    r"|ends (?:at|with)|properly|real|true|on reflection)\b"
)
_SET_ASIDE = re.compile(
    r"(?:\bnot|n't(?: be)?|\bnever|rather than|instead of|versus|\bvs\.?|compared (?:to|with)"
    r"|unlike|as opposed to|(?:more|less|higher|lower) than)(?: (?:the|be|get|about|just"
    r"|only))*\W*$"
    r"|\b(?:might|may|could) (?:think|expect|guess|say|get|see|compute|calculate|answer)"
    r"|\b(?:tempting|naive|mistake|wrong|incorrect|trap|(?:n't|not) (?:think|believe))"
    r"|\b(?:some|many|other)\w* (?:\w+ ){0,2}(?:sa[yi]|claim|give|get|quote|report|suggest|answer)"
)
_SUPPOSED = re.compile(
    r"\b(?:for|by|in) (?:comparison|contrast)|\b(?:if|had)\b.*(?:would|'d)\b"
    r"|\bexpect (?:\w+ ){0,3}(?:over|under|above|below|around|about) $"
)
_CALLED_WRONG = re.compile(
    r"^[^.;]{0,80}?(?:\b(?:is|be|are|was)|'s) (?:\w+ )?(?:wrong|incorrect|mistaken|an? (?:\w+ )?"
    r"(?:mistake|error)|too (?:high|low))|^[^.;]{0,80}?(?:\bis not|isn't|'s not) (?:right|correct"
    r"|the (?:\w+ )?answer)|^\W*(?:wrong|incorrect)\b|^[^.;]{0,30}\b(?:i|we) reject"
)
_PRONOUN = re.compile(r"\W*(?:but |however, )?(?:that|this|it)\b")
_TAIL_END = re.compile(
    r"[,;:=\u2014]| - |\b(?:and|but|not|or|than|versus|vs|instead|rather|while|whereas|compared"
    r"|which|unlike|because|since)\b"
)
_ALTERNATIVE = re.compile(r"\W*(?:\w+\W+)?(?:or(?: about)?|(?:or )?(?:maybe|perhaps|possibly))\W*")


@dataclass(frozen=True)
class StatedFigure:
    value: Decimal
    lead: str
    """The words between the previous figure, or the sentence's start, and this figure."""
    tail: str
    """The words after it, to the end of its clause."""
    rank: int
    """How firmly it is stated. Bold counts as CONCLUDED, and a fence as IN_PASSING."""
    rejected: bool
    """Whether the answer calls it wrong, or gives it only as a contrast."""
    is_alternative: bool
    """Whether it is one side of "this or that"."""


def value_of(match: re.Match[str]) -> Decimal:
    """Returns the number that a match of FIGURE stands for."""
    digits = match["digits"]
    if match["european"] or re.search(r"[ '_]", digits):
        digits = (digits.replace(".", "") if match["european"] else digits).replace(",", ".")
    scale = (match["scale"] or match["letter"] or "").lower()
    value = Decimal(re.sub(r"[ ,'_]", "", digits)[:60])
    return (-value if match["sign"] else value).scaleb(
        int(match["exponent"] or _POWERS.get(scale, 0))
    )


def figures(text: str, relevant: Callable[[Decimal], bool]) -> list[StatedFigure]:
    """Returns the figures that could be the answer, in order. A declared answer always could."""
    for pattern, plain in _NOTATION:
        text = re.sub(pattern, plain, text)
    found: list[StatedFigure] = []
    label = ""
    for block in blocks(text):
        for line, following in with_next(spell_out_tables(sentences(block.text))):
            here = list(_figures_in(f"{label}{line}".lower(), following.lower(), relevant))
            found += here if block.tag is None else [_demoted(figure) for figure in here]
            # A heading, or a line that ends in a colon, labels the next line.
            is_label = line.startswith("#") or line.rstrip("*").endswith(":")
            if is_label and not here:
                label = f"{line} "
            elif here or len(line) >= 3:
                label = ""
    return found


def _demoted(figure: StatedFigure) -> StatedFigure:
    return figure if figure.rank == DECLARED else replace(figure, rank=IN_PASSING)


def _figures_in(
    line: str, following: str, relevant: Callable[[Decimal], bool]
) -> Iterator[StatedFigure]:
    every = list(FIGURE.finditer(line))
    kept = [
        match
        for match in every
        if not line.startswith("%", match.end())
        and (relevant(value_of(match)) or (match is every[-1] and _is_declared(line, match)))
    ]
    edges = [0, *(edge for match in kept for edge in match.span()), len(line)]
    gaps = [line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    for index, match in enumerate(kept):
        lead, rest = gaps[index], gaps[index + 1]
        if index and (boundary := _TAIL_END.search(lead)):
            lead = lead[boundary.start() :]
        clause = re.split(r";|\bbut\b|[,:] (?:so|it's|it is|the)\b", lead)[-1]
        retracted = (
            match is kept[-1] and _PRONOUN.match(following) and _CALLED_WRONG.match(following)
        )
        yield StatedFigure(
            value_of(match),
            lead,
            _TAIL_END.split(rest)[0],
            _rank(line, match, lead),
            rejected=bool(_SET_ASIDE.search(clause) or _CALLED_WRONG.match(rest) or retracted),
            is_alternative=any(
                _offers_both(line, gaps[max(index, other)], match, kept[other])
                for other in (index - 1, index + 1)
                if 0 <= other < len(kept)
            ),
        )


def _rank(line: str, match: re.Match[str], lead: str) -> int:
    before, after = line[: match.start()], line[match.end() :]
    if _SUPPOSED.search(lead) or re.match(r" ?[-+x*/\u00d7] ?[\d(].*=", after):
        return IN_PASSING
    if _DECLARES.search(lead) or re.search(r"answer\W*:[^a-z]*=\W*$", before):
        return DECLARED
    return CONCLUDED if before.count("**") % 2 or _CONCLUDES.search(lead) else IN_PROSE


def _is_declared(line: str, match: re.Match[str]) -> bool:
    return bool(_DECLARES.search(line[: match.start()])) and len(line) - match.end() < 16


def _offers_both(line: str, gap: str, one: re.Match[str], other: re.Match[str]) -> bool:
    """True if two different figures are given as alternatives, or as the ends of a range."""
    first, second = value_of(one), value_of(other)
    ranged = re.search(r"\b(?:between|either|depending)\b", line) and re.search(
        r"\b(?:and|to|or)\b", gap
    )
    return bool(ranged or _ALTERNATIVE.fullmatch(gap)) and abs(first - second) > abs(first) / 100


def firmest(found: Iterable[StatedFigure]) -> list[StatedFigure]:
    """Returns the figures that are stated most firmly, in order."""
    standing = [figure for figure in found if not figure.rejected]
    top = max((figure.rank for figure in standing), default=IN_PASSING)
    return [figure for figure in standing if figure.rank == top]
