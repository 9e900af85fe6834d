"""Turns a seat's Markdown into programs, findings, sources and tool requests."""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import islice

from coalboard.domain.replies import Code, Reply, ReportedFinding, SourcedClaim, ToolRequest
from coalboard.domain.rulings import SEVERITIES, Severity
from coalboard.languages import all_languages, language_like
from coalboard.replies.fences import KEYED_TAGS, Fence, split_fences
from coalboard.replies.fields import read_fields
from coalboard.text import unify_newlines

MAX_REPLY_CHARACTERS = 1_000_000

_THINKING = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)
_REFUSAL = re.compile(
    r"(?:(?:i'?m |i am )?sorry\W+|i apologi[sz]e\W+|as an ai[^,.]{0,30}\W+)?(?:but )?"
    r"i(?: ?can'?t| can ?not| won'?t| will not|'m unable to| am unable to|'m not able to)"
    r" (?:help|assist|comply|provide|do|answer|fulfil)"
)
_NEGATION = re.compile(
    r"(?:none|n/?a|nothing(?: found| to report| wrong)?|not a (?:bug|defect|problem))\W*$"
    r"|(?:there (?:is|are) |there's |i (?:found|see) )?no (?:[\w-]+ ){0,2}?"
    r"(?:race(?: condition)?|bug|defect|issue|problem|finding|vulnerabilit(?:y|ie)|flaw)s?"
    r"(?:\W*$|[.,;:]| (?:here|in|with|found|detected|exists?|present|because|since|w(?:as|ere))\b)"
    r"|(?:the |this )?(?:\w+ )?(?:is|looks) (?:correct|fine|safe|good)\W*$"
)
_RESERVATION = re.compile(
    r"\b(?:but|however|except|although|unless|yet|other than|apart from|only|while|whereas)\b"
    r"|(?:[;:.,\u2013\u2014]| -+| and) (?!since|because|as )\W*\w"
)
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("critical", "blocker"), "critical"),
    **dict.fromkeys(("high", "major", "severe"), "high"),
    **dict.fromkeys(("medium", "moderate"), "medium"),
    **dict.fromkeys(("low", "minor", "info", "nit"), "low"),
}
_DIFF = re.compile(r"^(?:@@ |--- \S.*\n\+\+\+ )", re.MULTILINE)
_PROGRAMS = frozenset(language.name for language in all_languages())
_SNIPPETS = frozenset({"shell", "sql"})
_DATA = frozenset({"", "yaml", "yml", "json", "bug", "defect", "issue"})
_NOT_CODE = KEYED_TAGS | _DATA | {"diff", "markdown", "toml", "csv", "txt", "plaintext", "log"}
_FIELDS = ("path", "line", "quote", "severity", "claim", "contradicts")
_LISTING_NUMBER = re.compile(r"^ *\+?\d+\| ?", re.MULTILINE)


def parse_reply(text: str, *, cut_off: bool = False) -> Reply:
    """Returns the reply's parts. What cannot be read becomes a fault, or makes it abstain."""
    if len(text) > MAX_REPLY_CHARACTERS:
        return Reply(abstains=f"the reply is over {MAX_REPLY_CHARACTERS:,} characters")
    text = _without_thinking(unify_newlines(text).lstrip("\ufeff")).strip()
    if cut_off:
        return Reply(text, abstains="the reply was cut off at the token limit")
    if not text:
        return Reply(abstains="the reply is empty")
    prose, fences = split_fences(text)
    if not fences and len(text) < 600 and _REFUSAL.match(text.lower().replace("\u2019", "'")):
        return Reply(text, abstains="the model refused")
    reader = _Reader(deque(fences))
    reader.read()
    if _holds_findings(prose):
        reader.faults.append("Put each finding inside a `finding` fence.")
    return Reply(
        text=text,
        prose=prose,
        code=tuple(reader.code),
        findings=tuple(reader.findings),
        sources=tuple(reader.sources),
        requests=tuple(reader.requests),
        reviewed=None if reader.reviewed is None else tuple(reader.reviewed),
        faults=tuple(dict.fromkeys(reader.faults)),
    )


def _without_thinking(text: str) -> str:
    """Drops thinking, also where the template swallowed its opening tag or it never ends."""
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THINKING.finditer(text):
        closes = bool(tag[1])
        starts_line = not text[max(0, tag.start() - 4) : tag.start()].rsplit("\n")[-1].strip()
        if closes and (thinking or (position == 0 and starts_line)):
            position, thinking = tag.end(), False
        elif not closes and not thinking and starts_line:
            kept.append(text[position : tag.start()])
            thinking = True
    return "".join(kept) + ("" if thinking else text[position:])


def _holds_findings(text: str) -> bool:
    """Whether text that is in no `finding` fence has a finding's fields all the same."""
    return any({"path", "severity", "claim"} <= each.keys() for each in read_fields(text, _FIELDS))


def _code(fence: Fence) -> Code:
    if fence.tag or _DIFF.search(fence.body):
        return Code(fence.tag or "diff", fence.body, fence.path)
    language = language_like(fence.body)
    return Code(language.name if language else "", fence.body, fence.path)


@dataclass
class _Reader:
    """Reads fences in order, so that a finding or a request can take the code that follows it."""

    fences: deque[Fence]
    code: list[Code] = field(default_factory=list)
    findings: list[ReportedFinding] = field(default_factory=list)
    sources: list[SourcedClaim] = field(default_factory=list)
    requests: list[ToolRequest] = field(default_factory=list)
    reviewed: list[str] | None = None
    faults: list[str] = field(default_factory=list)

    def read(self) -> None:
        while self.fences:
            fence = self.fences.popleft()
            if fence.tag in KEYED_TAGS:
                getattr(self, f"_read_{fence.tag}")(fence.body)
            elif fence.tag in _DATA and not fence.path and _holds_findings(fence.body):
                self._read_finding(fence.body)
            elif fence.body.strip():
                self.code.append(_code(fence))

    def _take(self, languages: frozenset[str]) -> Code | None:
        """The next fence if it is in one of the languages, passing over quoted output."""
        while self.fences and self.fences[0].tag in ("output", "text", "console"):
            self.fences.popleft()
        if self.fences and (code := _code(self.fences[0])).language in languages:
            self.fences.popleft()
            return code
        return None

    def _take_test(self) -> Code | None:
        """The next program. A command or a query right before one only illustrates it."""
        code = self._take(_PROGRAMS)
        if code and code.language in _SNIPPETS and not code.path:
            return self._take(_PROGRAMS - _SNIPPETS) or code
        return code

    def _take_other_test(self) -> Code | None:
        """A test in a language that has no module of its own, which a runner may still accept."""
        tags = [fence.tag for fence in islice(self.fences, 2)]
        if not tags or tags[0] in _NOT_CODE or _PROGRAMS.intersection(tags):
            return None
        return _code(self.fences.popleft())

    def _read_finding(self, body: str) -> None:
        records = read_fields(body, _FIELDS)
        fix = self._take(frozenset({"diff"}))
        reproduction = self._take_test() or self._take_other_test()
        if [fence.tag for fence in islice(self.fences, 2)] == ["shell", "diff"]:
            self.fences.popleft()  # It only shows how to run the reproduction.
        fix = fix or self._take(frozenset({"diff"}))
        if not records and not _denies_a_defect(body):
            self.faults.append("A `finding` fence needs the lines path:, quote: and claim:.")
        for record in records:
            words = re.findall(r"[a-z]+", record.get("severity", "").lower())
            is_last = record is records[-1]
            is_denial = words == ["none"] or _denies_a_defect(record.get("claim", ""))
            if is_denial and not (is_last and (reproduction or fix)):
                continue
            if not record.get("claim"):
                self.faults.append("A `finding` fence lacks its `claim:` line.")
                continue
            line = re.search(r"\d{1,9}", record.get("line", ""))
            self.findings.append(
                ReportedFinding(
                    path=record.get("path", ""),
                    line=int(line[0]) if line else None,
                    quote=_LISTING_NUMBER.sub("", record.get("quote", "")),
                    severity=_severity(words),
                    claim=" ".join(record["claim"].split()),
                    reproduction=reproduction if is_last else None,
                    fix=fix.source if fix and is_last else "",
                    contradicts=_LISTING_NUMBER.sub("", record.get("contradicts", "")),
                )
            )

    def _read_source(self, body: str) -> None:
        for record in read_fields(body, ("url", "quote", "claim")) or [{}]:
            if missing := [key for key in ("url", "quote", "claim") if not record.get(key)]:
                self.faults.append(f"A `source` fence lacks its `{missing[0]}:` line.")
            else:
                url = record["url"].strip("<>")
                self.sources.append(SourcedClaim(url, record["quote"], record["claim"]))

    def _read_request(self, body: str) -> None:
        records = read_fields(body, ("read", "search", "list", "fetch", "run"))
        if body.strip().lower() in ("run", "list"):
            records = [{body.strip().lower(): ""}]
        if not records:
            self.faults.append("A `request` fence needs a line that names a tool, as read: does.")
        for record in records:
            for tool in ("read", "search", "list", "fetch"):
                if tool in record:
                    self.requests.append(ToolRequest(tool, record[tool]))
            if "run" not in record:
                continue
            if code := self._take_test():
                self.requests.append(ToolRequest("run", record["run"], code))
            else:
                self.faults.append("A `run` request needs a python or js fence right after it.")

    def _read_reviewed(self, body: str) -> None:
        listed = [record.get("paths", "") for record in read_fields(body, ("paths",))] or [body]
        names = (
            re.sub(r"^[-*] ", "", name.strip()) for name in re.split("[,\n]", "\n".join(listed))
        )
        cleaned = (name.strip("[]\"'` ") for name in names)
        self.reviewed = self.reviewed or []
        self.reviewed.extend(name for name in cleaned if name)


def _severity(words: list[str]) -> Severity:
    """The gravest severity that the words name, as in "medium to high (security)"."""
    named = (
        _SEVERITIES[word]
        for before, word in zip(["", *words], words, strict=False)
        if word in _SEVERITIES and before not in ("not", "non", "than")
    )
    return min(named, key=SEVERITIES.index, default="medium")


def _denies_a_defect(claim: str) -> bool:
    """Whether the claim only says that nothing is wrong. A second clause may say what is."""
    claim = " ".join(claim.lower().split())
    return bool(_NEGATION.match(claim)) and not _RESERVATION.search(claim)
