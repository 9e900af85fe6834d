"""The syntax of JSON, TOML and YAML."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from coalboard.domain.rulings import Finding
from coalboard.judging.gates._gate import File, Gate, NotCheckedError
from coalboard.judging.gates._malformed import malformed

YAML_DEPTH = 200

_JSONC_NAMES = re.compile(
    r"(?:^|/)(?:[tj]sconfig[^/]*|\.?(?:eslintrc|babelrc|swcrc|jshintrc|devcontainer|markdownlint"
    r"|cspell|oxlintrc)|tslint|typedoc|deno|biome|turbo|nx|rush|api-extractor|pyrightconfig"
    r"|renovate|language-configuration|(?:app|launch)settings[^/]*|\.(?:vscode|zed|devcontainer)/.*"
    r")\.json$",
    re.IGNORECASE,
)
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_JSON_COMMENT = re.compile(_STRING + r"|//.*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_TOML_1_1 = re.compile(r"\{[^}]*$|,\s*\}|\\[ex]|(?<![\d:])\d\d:\d\d(?![\d:])")


class DataSyntax(Gate):
    name = "JSON, TOML and YAML syntax"
    languages = ("json", "toml", "yaml")

    def inspect(self, file: File) -> Iterator[Finding]:
        return {"json": self._json, "toml": self._toml, "yaml": self._yaml}[file.language](file)

    def _json(self, file: File) -> Iterator[Finding]:
        if (error := _json_error(file.text)) is None:
            return
        uncommented = without_comments(file.text)
        lenient = _json_error(_TRAILING_COMMA.sub(_blank_unless_string, uncommented))
        doubt = None
        if _JSONC_NAMES.search(file.path) or (self.project.fragments and uncommented != file.text):
            if lenient is None or not uncommented.strip():
                return
            error = lenient
        elif not file.text.strip():
            doubt = "An empty file may be a placeholder."
        elif uncommented != file.text and not lenient and not file.path.endswith("package.json"):
            doubt = "It is valid for a reader that allows comments."
        elif not any(_json_error(line) for line in file.lines if line.strip()):
            doubt = "It is valid as JSON Lines."
        yield from malformed(self, file, "JSON", *error, doubt)

    def _toml(self, file: File) -> Iterator[Finding]:
        try:
            tomllib.loads(file.text)
        except tomllib.TOMLDecodeError as error:
            place = re.search(r"\(at line (\d+)", str(error))
            line = int(place[1]) if place else len(file.lines)
            if _TOML_1_1.search(file.lines[line - 1][:500]) and _is_balanced(file.text):
                self.skip(file.path, "it may use TOML 1.1, which this Python cannot read")
            else:
                yield from malformed(self, file, "TOML", line, str(error))

    def _yaml(self, file: File) -> Iterator[Finding]:
        import yaml

        # The two parsers have different quirks, so both must refuse the file.
        fast = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        if _yaml_error(file.text, fast) and (error := _yaml_error(file.text, yaml.SafeLoader)):
            yield from malformed(self, file, "YAML", *error)


def without_comments(json_text: str) -> str:
    """JSON with its comments blanked, line for line."""
    return _JSON_COMMENT.sub(_blank_unless_string, json_text)


def _is_balanced(text: str) -> bool:
    return text.count("{") == text.count("}")


def _blank_unless_string(match: re.Match[str]) -> str:
    return match[1] or " " + "\n" * match[0].count("\n")


def _json_error(text: str) -> tuple[int, str] | None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        before = text[: error.pos].rstrip()
        if before.endswith(",") and text.startswith(("]", "}"), error.pos):
            return before.count("\n") + 1, "a comma stands before the closing bracket"
        return error.lineno, error.msg.removesuffix(" at")
    return None


def _yaml_error(text: str, loader: Any) -> tuple[int, str] | None:
    """The line and text of the first error. It builds no values, so that no tag is run."""
    import yaml

    anchors, depth = set(), 0
    try:
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                return _line_at(event.start_mark), f"the alias *{event.anchor} has no anchor"
            anchors.add(getattr(event, "anchor", None))
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > YAML_DEPTH:
                raise NotCheckedError(f"it is nested over {YAML_DEPTH} deep")
    except yaml.MarkedYAMLError as error:
        unclosed = "stream" in str(error.problem) or "simple key" in str(error.context)
        mark = (unclosed and error.context_mark) or error.problem_mark
        return _line_at(mark), str(error.problem)
    except yaml.reader.ReaderError as error:
        return text.count("\n", 0, error.position) + 1, "it holds a control character"
    return None


def _line_at(mark: Any) -> int:
    return int(mark.line) + 1 if mark else 1


GATE = DataSyntax
