"""Serves a seat's requests for tools, and refuses any tool that its lens does not have."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from coalboard.domain.execution import Job, Page, files_used
from coalboard.domain.replies import Code, ToolRequest
from coalboard.languages.generated import generated_name
from coalboard.run import Run
from coalboard.runners import ProjectFiles, run_test
from coalboard.seats.briefs import Brief, numbered
from coalboard.seats.lens import Lens
from coalboard.text import clip, fenced
from coalboard.workspace.paths import nearest_first

_MOST_REQUESTS = 6
_MOST_MATCHES = 40
_MOST_ENTRIES = 100
_USAGE = {
    "read": "`read: PATH[:FIRST-LAST]`",
    "search": "`search: TEXT`",
    "list": "`list: FOLDER`",
    "fetch": "`fetch: URL [WORDS TO FIND]`",
    "run": "`run: code` (runs the `python` or `js` fence right after it)",
}


@dataclass(frozen=True)
class Toolbox:
    """The tools of one seat. `room` is always the most characters that a result may have."""

    run: Run
    lens: Lens
    brief: Brief

    @property
    def tools(self) -> tuple[str, ...]:
        if self.lens.bare:
            return ()
        project_tools = ("read", "search", "list") if self.brief.target or self.brief.files else ()
        return (*project_tools, *self.lens.tools)

    def manual(self, turns: int) -> str:
        """How to ask for the tools that this seat has."""
        if not self.tools:
            return "You have no tools: hand in your work in this reply."
        usage = ", ".join(_USAGE[tool] for tool in self.tools)
        return (
            f"If you need a tool, reply only with fences tagged `request`, up to {turns} times,"
            f" each with one line: {usage}. Otherwise hand in your work now."
        )

    def named_sources(self, room: int) -> str:
        """The user's sources, shown at once to the lens that may fetch."""
        if "fetch" not in self.tools or not self.brief.sources:
            return ""
        share = room // len(self.brief.sources)
        pages = (self.run.fetch(source, by=self.lens.name) for source in self.brief.sources)
        shown = (f"Source {page.url}:\n{_shown(page, '', share)}" for page in pages)
        return "\n\n".join(("The user named these sources.", *shown))

    def serve(self, requests: tuple[ToolRequest, ...], room: int) -> str:
        served = requests[:_MOST_REQUESTS]
        results = [
            f"Result of `{request.tool}: {clip(request.argument, 200)}`:\n"
            + self._result(request, room // len(served))
            for request in served
        ]
        if len(requests) > len(served):
            results.append(f"Only the first {_MOST_REQUESTS} requests of a turn are served.")
        return "\n\n".join(results)

    def _result(self, request: ToolRequest, room: int) -> str:
        if request.tool not in self.tools:
            return f"Refused: this seat has no `{request.tool}` tool."
        if request.tool == "fetch":
            return self._fetch(request.argument, room)
        if request.code:
            text = self._execute(request.code)
        elif request.tool == "read":
            text = self._read(request.argument)
        elif request.tool == "list":
            text = _list(self._paths, request.argument)
        else:
            text = self._search(request.argument)
        # Secrets are hidden before the cut, which could leave a piece that looks like none.
        return fenced(clip(self.run.scrub(text), room))

    @property
    def _subject(self) -> str:
        return next(iter(self.brief.unit.paths), "") if self.brief.unit else ""

    @property
    def _paths(self) -> Sequence[str]:
        return self.brief.target.paths if self.brief.target else tuple(self.brief.files)

    def _text(self, path: str) -> str:
        return self.brief.target.read(path) if self.brief.target else self.brief.files[path]

    def _fetch(self, argument: str, room: int) -> str:
        named = [source for source in self.brief.sources if argument.startswith(source + " ")]
        if argument in self.brief.sources:
            named = [argument]
        url = max(named, key=len, default=argument.split(" ")[0])
        page = self.run.fetch(url.strip("<>"), by=self.lens.name)
        return _shown(page, argument.removeprefix(url).strip(), room)

    def _execute(self, code: Code) -> str:
        if self.brief.target:
            result = run_test(
                self.run, ProjectFiles.of(self.brief.target).about(self._subject), code
            )
            return f"{result.output}\n[{result.summary}]".lstrip()
        language: Literal["python", "javascript"]
        language = "python" if code.language == "python" else "javascript"
        done = self.run.execute(
            Job(language, code.source, files_used(code.source, self.brief.files))
        )
        ending = f"exit code {done.exit_code}" if done.end == "exited" else f"stopped: {done.end}"
        return f"{done.stdout}{done.stderr}\n[{ending}]".lstrip()

    def _read(self, argument: str) -> str:
        span = re.search(r":(\d{1,9})(?:-(\d{1,9}))?$", argument)
        path = (argument[: span.start()] if span else argument).removeprefix("./")
        if (target := self.brief.target) and path in target.selection.deleted:
            text = target.read_before(path) or ""
        elif path in self._paths:
            text = self._text(path)
        else:
            return "The project has no such file to read. Paths start at the project's root."
        lines = self.run.scrub(text).split("\n")
        first = max(1, int(span[1])) if span else 1
        last = int(span[2]) if span and span[2] else len(lines)
        return numbered(lines[first - 1 : last], first) if text else "The file holds no text."

    def _search(self, text: str) -> str:
        """Returns the lines that hold the text. It is no pattern, as one could run for ever."""
        needle = text.lower()
        paths = (p for p in nearest_first(self._paths, self._subject) if not generated_name(p))
        # Matching after secrets are hidden keeps a seat from guessing one letter by letter.
        matches = (
            f"{path}:{number}: {line.strip()[:200]}"
            for path in paths
            if needle in self._text(path).lower()
            for number, line in enumerate(self.run.scrub(self._text(path)).split("\n"), 1)
            if needle in line.lower()
        )
        found = list(islice(matches, _MOST_MATCHES + 1))
        if len(found) > _MOST_MATCHES:
            found[-1] = "[more lines match]"
        return "\n".join(found) or "No line holds that text."


def _shown(page: Page, words: str, room: int) -> str:
    """Returns the page's text or, if that is too long, the passages around the words."""
    if page.error:
        return f"Not fetched: {page.error}"
    text = page.text
    if words and len(text) > room:
        hits = islice(re.finditer("|".join(map(re.escape, words.split())), text, re.I), 20)
        around = (text[max(0, hit.start() - 200) : hit.end() + 400] for hit in hits)
        text = "\n[…]\n".join(around) or "The page has none of those words."
    return fenced(clip(text, room))


def _list(paths: Sequence[str], folder: str) -> str:
    """The files and folders in one folder, each folder with the number of files under it."""
    prefix = f"{posixpath.normpath(folder.strip('/'))}/".removeprefix("./")
    below = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
    entries = Counter("".join(path.partition("/")[:2]) for path in below)
    rows = [f"{name} ({count})" if name.endswith("/") else name for name, count in entries.items()]
    if len(rows) > _MOST_ENTRIES:
        rows[_MOST_ENTRIES:] = [f"[and {len(rows) - _MOST_ENTRIES:,} more]"]
    return "\n".join(rows) or "The project has no such folder."
