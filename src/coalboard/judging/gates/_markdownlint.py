"""Which of markdownlint's rules a project or a file has switched off."""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from coalboard.judging.gates._gate import File, NotCheckedError, Project
from coalboard.judging.gates._markdown import matches_with_lines
from coalboard.judging.gates.data_syntax import without_comments

_NAMES = {
    "MD001": ("md001", "heading-increment", "header-increment", "headings", "headers"),
    "MD025": ("md025", "single-title", "single-h1", "headings", "headers"),
    "MD051": ("md051", "link-fragments", "links"),
}
_FORMATS = ("jsonc", "json", "yaml", "yml", "toml", "cjs", "mjs", "js")
_RULE_FILES = (*(f".markdownlint.{each}" for each in _FORMATS), ".markdownlintrc")
_OPTION_FILES = (*(f".markdownlint-cli2.{each}" for each in _FORMATS), "package.json")
_IGNORE_FILE = ".markdownlintignore"
_COMMENT = re.compile(
    r"<!--\s*markdownlint-(?P<action>(?:disable|enable)(?:-file|-line|-next-line)?|capture|restore"
    r"|configure-file)(?=\s|-->)(?P<rest>(?:(?!<!--).)*?)-->",
    re.IGNORECASE | re.DOTALL,
)
_MOST_EXTENDS = 10


class Markdownlint:
    """A project's markdownlint settings. Each file of settings is parsed once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._settings = cache(self._read_settings)

    def lines_off(self, file: File, rule: str) -> Container[int]:
        """The lines on which the rule is off. Raises NotCheckedError for unreadable settings."""
        is_on = True
        for folder in reversed(PurePosixPath(file.path).parents):
            relative = str(PurePosixPath(file.path).relative_to(folder))
            ignored = self._text(str(folder / _IGNORE_FILE)).splitlines()
            for name in _OPTION_FILES:
                options = self._settings(str(folder / name))
                is_on = self._is_on(rule, options.get("config"), str(folder), is_on)
                ignored += map(str, options.get("ignores") or ())
            if _is_ignored(ignored, relative):
                return range(len(file.lines) + 1)
            for name in reversed(_RULE_FILES):
                if settings := self._settings(str(folder / name)):
                    is_on = self._is_on(rule, settings, str(folder), True)
        return _lines_off(file, rule, is_on)

    def _is_on(self, rule: str, settings: Any, folder: str, is_on: bool, depth: int = 0) -> bool:
        """Whether the rule is on after these settings, and those that they extend."""
        if not isinstance(settings, Mapping):
            return is_on
        if isinstance(base := settings.get("extends"), str) and depth < _MOST_EXTENDS:
            path = posixpath.normpath(posixpath.join(folder, base))
            inherited = self._settings(path)
            is_on = self._is_on(rule, inherited, posixpath.dirname(path), is_on, depth + 1)
        return _is_on_under(rule, settings, is_on)

    def _text(self, path: str) -> str:
        return self._project.read(path) if path in self._project.paths else ""

    def _read_settings(self, path: str) -> Mapping[str, Any]:
        text = self._text(path)
        if text and path.endswith(("cjs", "mjs", ".js")):
            # A script is not run, but its literal settings can be read.
            found = re.findall(r"""([\w-]+)["']?\s*:\s*(true|false)""", text)
            flags = {name: value == "true" for name, value in found}
            return {**flags, "config": flags}
        if path.endswith("package.json"):
            is_used = '"markdownlint-cli2"' in text
            options = _parse(text, path).get("markdownlint-cli2") if is_used else None
            return options if isinstance(options, Mapping) else {}
        return _parse(text, path) if text else {}


def _lines_off(file: File, rule: str, is_on: bool) -> set[int]:
    """The lines on which the rule is off, once the file's own comments have changed `is_on`."""
    actions = defaultdict(list)
    for match, line in matches_with_lines(_COMMENT, file.text):
        names = match["rest"].lower().replace(",", " ").split()
        action = match["action"].lower()
        if action == "configure-file":
            is_on = _is_on_under(rule, _parse(match["rest"], "its comment"), is_on)
        elif names and set(names).isdisjoint(_NAMES[rule]):
            continue
        elif action.endswith("-file"):
            is_on = action == "enable-file"
        else:
            actions[line].append(action)
    off, captured = set(), is_on
    for line in range(1, len(file.lines) + 1):
        for action in actions.get(line, ()):
            if action.endswith("-line"):
                off.add(line + ("next" in action))
            elif action == "capture":
                captured = is_on
            else:
                is_on = captured if action == "restore" else action == "enable"
        if not is_on:
            off.add(line)
    return off


def _is_on_under(rule: str, settings: Mapping[str, Any], is_on: bool) -> bool:
    """Whether the rule is on. A later key overrides an earlier one, and any overrides `default`."""
    value = settings.get("default", is_on)
    for key, given in settings.items():
        value = given if str(key).lower() in _NAMES[rule] else value
    if isinstance(value, Mapping):
        # With another `level`, MD025 is no longer about H1.
        return bool(value.get("enabled", True)) and value.get("level", 1) == 1
    return bool(value)


def _parse(text: str, name: str) -> Mapping[str, Any]:
    import yaml

    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        is_json = without_comments(text).lstrip().startswith("{")
        parsed = yaml.safe_load(without_comments(text).replace("\t", " ") if is_json else text)
    except (ValueError, yaml.YAMLError):
        raise NotCheckedError(f"markdownlint's settings in {name} cannot be parsed") from None
    return parsed if isinstance(parsed, Mapping) else {}


def _is_ignored(patterns: list[str], path: str) -> bool:
    from pathspec import GitIgnoreSpec

    return bool(patterns) and GitIgnoreSpec.from_lines(patterns).match_file(path)
