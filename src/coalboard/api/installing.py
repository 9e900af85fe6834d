"""Plans the files that put CoalBoard inside a coding agent, or take it out again."""

import contextlib
import copy
import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from coalboard.errors import InputError
from coalboard.storage import write_atomically, writing
from coalboard.text import Saved, decode, read_text

Host = Literal["claude-code", "antigravity"]


class _Places(NamedTuple):
    skill: str
    seat: str
    servers: str
    hooks: str


_PLACES: dict[Host, _Places] = {
    "claude-code": _Places(
        ".claude/skills/coalboard/SKILL.md",
        ".claude/agents/coalboard-seat.md",
        ".mcp.json",
        ".claude/settings.local.json",
    ),
    "antigravity": _Places(
        ".agents/skills/coalboard/SKILL.md",
        ".agents/agents/coalboard-seat/agent.md",
        ".agents/mcp_config.json",
        ".agents/hooks.json",
    ),
}
_PLUGINS = Path(__file__).parents[1] / "plugins"
_HOOK = _PLUGINS / "coalboard-hook" / "offer_board.py"
_WITHOUT_SERVER = """
Without the server, run `{command} audit PATH --model host --by-file --json`. Have a fresh subagent
answer each `prompt_file` in its `reply_file`, then run the same program with `resume RUN --json`.
"""
# Antigravity cannot pick single tools from a server, so its seat gets a server with only two.
_ANTIGRAVITY_SEAT = """\
mainAgent: false
subagent: true
tools: []
excludeDefaultComponents: true
inheritCustomizations: false
inheritMcp: false
commandExecutionPolicy: "off"
mcpServers: [{server}]
"""
_LARGEST_FILE = 5_000_000
_STAMP = re.compile(r"\n<!-- Written by `coalboard install`: (\w+) -->\n\Z")


@dataclass(frozen=True)
class FileEdit:
    """One file's text before and after an installation or a removal."""

    root: Path
    path: str
    before: str | None
    after: str | None
    """None removes the file."""
    kept_because: str = ""
    """Why a file that was due to change stays as it is."""

    def write(self) -> None:
        file = self.root / self.path
        with writing(file):
            if self.after is None:
                file.unlink()
                for folder in Path(self.path).parents[:-1]:
                    with contextlib.suppress(OSError):
                        (self.root / folder).rmdir()
                return
            decoded = None if self.before is None else decode(file.read_bytes())
            data = (decoded[1] if decoded else Saved()).encode(self.after)
            write_atomically(file.resolve(), data, file.stat().st_mode if decoded else None)


def plan_edits(host: Host, root: Path, *, remove: bool, hook: bool = False) -> list[FileEdit]:
    """Returns the edits that install the plug-in's parts in a project, or remove them all."""
    places, (command, *leading) = _PLACES[host], _command()
    # Antigravity does not promise to start a server in the workspace's folder.
    arguments = [*leading, "mcp", *(["--root", str(root)] if host == "antigravity" else [])]
    skill = _from_plugin("skills/coalboard/SKILL.md")
    skill += _WITHOUT_SERVER.format(command=shlex.join(_command()))
    seat = _from_plugin("agents/seat.md")
    if host == "antigravity":
        server = {"name": "coalboard-seat", "command": command, "args": [*arguments, "--seat-only"]}
        limits = _ANTIGRAVITY_SEAT.format(server=json.dumps(server))
        seat = re.sub(r"tools: .*\nomitClaudeMd: .*\n", lambda _: limits, seat)
        # Its docs do not promise that a subagent can start others, so it gets no dispatcher.
        skill = re.sub(r"allowed-tools: .*\n", "", skill)
        skill = re.sub(r"(?s)(?<=\n2\. ).*?(?=\n3\. )", "Note the run's id.", skill)

    def set_server(config: dict[str, Any]) -> None:
        with _section(config, "mcpServers", {}) as servers:
            if remove:
                servers.pop("coalboard", None)
            else:
                # Without `alwaysLoad`, Claude Code's first request races the server's start.
                waits = {"alwaysLoad": True} if host == "claude-code" else {}
                servers.setdefault("coalboard", {"command": command, "args": arguments, **waits})

    edits = [
        _stamped_edit(root, places.skill, None if remove else skill),
        _stamped_edit(root, places.seat, None if remove else seat),
        _json_edit(root, places.servers, set_server),
    ]
    if host == "claude-code":
        dispatcher = None if remove else _from_plugin("agents/dispatcher.md")
        edits.append(_stamped_edit(root, ".claude/agents/coalboard-dispatcher.md", dispatcher))
    if hook or (remove and _HOOK.name in (_existing(root, places.hooks) or "")):
        set_hook = _set_claude_hook if host == "claude-code" else _set_antigravity_hook
        edits.append(_json_edit(root, places.hooks, partial(set_hook, remove=remove)))
    return edits


def _from_plugin(path: str) -> str:
    """Returns a file of the plug-in, with the names that its parts have outside a plug-in."""
    text = (_PLUGINS / "coalboard" / path).read_text(encoding="utf-8")
    text = re.sub("(?:coalboard:|(?<=name: ))(seat|dispatcher)", r"coalboard-\1", text)
    return text.replace("mcp__plugin_coalboard_", "mcp__")


def _hook(*arguments: str) -> dict[str, Any]:
    command = shlex.join([sys.executable, "-I", "-S", str(_HOOK), *arguments])
    return {"type": "command", "command": command, "timeout": 5}


def _set_claude_hook(config: dict[str, Any], *, remove: bool) -> None:
    with _section(config, "hooks", {}) as events, _section(events, "PostToolUse", []) as groups:
        for group in [group for group in groups if _HOOK.name in json.dumps(group)]:
            # The user may have put a hook of their own beside ours.
            group["hooks"] = [each for each in group["hooks"] if _HOOK.name not in str(each)]
            if not group["hooks"]:
                groups.remove(group)
        if not remove:
            groups.append({"matcher": "Edit|Write|MultiEdit|NotebookEdit", "hooks": [_hook()]})


def _set_antigravity_hook(config: dict[str, Any], *, remove: bool) -> None:
    editors = "write_to_file|replace_file_content|multi_replace_file_content"
    config["coalboard"] = {
        "PostToolUse": [{"matcher": editors, "hooks": [_hook("PostToolUse")]}],
        "PreInvocation": [_hook("PreInvocation")],
    }
    if remove:
        del config["coalboard"]


@contextlib.contextmanager
def _section(config: dict[str, Any], key: str, empty: Any) -> Iterator[Any]:
    """Yields the value under a key. It is made if absent, and removed if it is left empty."""
    if not isinstance(config.setdefault(key, empty), type(empty)):
        raise TypeError(f"`{key}` is not {'a list' if empty == [] else 'an object'}")
    yield config[key]
    if not config[key]:
        del config[key]


def _command() -> list[str]:
    found = shutil.which("coalboard")
    is_this_one = found and Path(found).resolve().parent == Path(sys.executable).parent
    # An activated environment is on this shell's PATH, but will not be on the host's.
    if is_this_one and "VIRTUAL_ENV" not in os.environ:
        return ["coalboard"]
    # -P keeps the project's own modules from shadowing ours.
    return [sys.executable, "-P", "-m", "coalboard"]


def _existing(root: Path, path: str) -> str | None:
    file = root / path
    if not file.resolve().is_relative_to(root):
        raise InputError(f"{path} is a link that leaves the project.", "Edit it by hand.")
    return read_text(file, limit=_LARGEST_FILE, what="file") if file.exists() else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _stamped_edit(root: Path, path: str, body: str | None) -> FileEdit:
    """Writes or removes a whole file, unless its stamp shows that the user has edited it."""
    before = _existing(root, path)
    if before is not None:
        stamp = _STAMP.search(before)
        if not stamp or stamp[1] != _digest(before[: stamp.start()]):
            return FileEdit(root, path, before, before, "it has your own edits")
    after = body and f"{body}\n<!-- Written by `coalboard install`: {_digest(body)} -->\n"
    return FileEdit(root, path, before, after)


def _json_edit(root: Path, path: str, change: Callable[[dict[str, Any]], None]) -> FileEdit:
    """Changes a JSON file in its own style, and removes it if nothing is left."""
    before = _existing(root, path)
    mend = "Mend it, then run this again. Nothing was written."
    try:
        original = json.loads(before) if before and before.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.", mend) from None
    config = copy.deepcopy(original)
    try:
        if not isinstance(config, dict):
            raise TypeError("it is not an object")
        change(config)
    except (TypeError, KeyError) as error:
        raise InputError(f"{path} has an unexpected shape: {error}.", mend) from None
    if config == original or not config:
        return FileEdit(root, path, before, before if config == original else None)
    indent = re.search(r"^([ \t]+)\"", before or "", re.MULTILINE)
    text = json.dumps(config, indent=indent[1] if indent else 2, ensure_ascii=False)
    return FileEdit(
        root, path, before, text + ("\n" if not before or before.endswith("\n") else "")
    )
