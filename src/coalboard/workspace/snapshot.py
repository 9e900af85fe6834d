"""A stored snapshot.

snapshot.json   the manifest, written last
tree/           the project, with source as plain UTF-8 so that it runs
original/       the user's own bytes, where they differ from the tree's
before/         the text before the audited diff, where it differs
documents/      the text, places and tables of each document in scope, as JSON
documents-before/   the same, before the audited diff

Since format 2, the folders lie within node_modules/: see `records.COPIES`.
"""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field

from coalboard.documents import is_extracted
from coalboard.domain.documents import Document
from coalboard.domain.execution import Tree
from coalboard.domain.rulings import Skipped
from coalboard.domain.target import Selection
from coalboard.storage import read_regular
from coalboard.workspace.encodings import text_in
from coalboard.workspace.environment import find_package_folders, is_node_modules
from coalboard.workspace.paths import folders_of, is_within, parent_of, passes_link
from coalboard.workspace.records import ProjectPath, Record, copies_of, damaged, read_record
from coalboard.workspace.secrets import assigned_secrets

MANIFEST = "snapshot.json"
Part = Literal["tree", "original", "before", "documents", "documents-before"]
_CACHED_CHARACTERS = 64_000_000
_MOST_SECRETS = 500


class Manifest(Record):
    """The contents of snapshot.json."""

    format: int = 2
    """In format 1, the tree held only what the scope imported, and there was no `selection`."""
    origin: str
    scope: tuple[ProjectPath, ...]
    paths: tuple[ProjectPath, ...]
    converted: tuple[ProjectPath, ...] = ()
    documents: dict[ProjectPath, bool] = Field(default_factory=dict)
    """For each document that was extracted, whether an earlier version of it was too."""
    with_secrets: tuple[ProjectPath, ...] = ()
    """The files that hold what looks like a credential."""
    named: tuple[str, ...] = ("",)
    """The files and folders that the user named, made yet or not. The empty string is the root."""
    skipped: tuple[Skipped, ...] = ()
    changed: dict[ProjectPath, tuple[int, ...]] | None = None
    earlier: dict[ProjectPath, bool]
    """For each file that the diff alters, whether it had an earlier text."""
    selection: Selection = Selection(first_format=True)
    python: str | None = None
    node_modules: str | None = None


class Snapshot:
    """A stored snapshot as a `Target`, which describes the methods."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder.absolute()
        self._manifest = manifest
        self._held = frozenset(manifest.paths)
        self._documents = manifest.documents
        self._earlier = manifest.earlier
        self._converted = frozenset(manifest.converted)
        self.origin = Path(manifest.origin)
        self.scope = manifest.scope
        self.paths = manifest.paths
        self.skipped = manifest.skipped
        self.selection = manifest.selection
        self._plain_folders: set[str] = set()
        self._texts: dict[str, str] = {}
        self._cache_room = _CACHED_CHARACTERS
        self.changed: Mapping[str, frozenset[int]] | None = None
        if manifest.changed is not None:
            self.changed = {path: frozenset(lines) for path, lines in manifest.changed.items()}
        modules = Path(manifest.node_modules or "")
        self.tree = Tree(
            self._folder / f"{copies_of(manifest)}tree",
            Path(manifest.python) if manifest.python else None,
            modules if is_node_modules(modules) else None,
            self.origin,
            find_package_folders(self.origin, self.paths),
        )

    @cached_property
    def base(self) -> Mapping[str, str | None]:
        return {
            path: self._stored("before", path).decode(errors="replace") if existed else None
            for path, existed in self._earlier.items()
        }

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """The values that look like credentials, in the project and in the diff's base."""
        paths = self._manifest.with_secrets
        files = [(path, self._stored("tree", path)) for path in paths[:_MOST_SECRETS]]
        files += [(p, self.read(p).encode()) for p in paths if p in self._documents]
        files += [(path, text.encode()) for path, text in self.base.items() if text]
        values = (value for path, data in files for value in assigned_secrets(path, data))
        return tuple(dict.fromkeys(values))[:_MOST_SECRETS]

    def read(self, path: str) -> str:
        """The file's text. A binary file, or a document outside the scope, reads as empty."""
        if (text := self._texts.get(path)) is None:
            if path in self._held and is_extracted(path) and not self.selection.first_format:
                text = (self.document(path) or Document()).text
            else:
                text = text_in(self.original(path)) or ""
            if len(text) <= self._cache_room:
                self._texts[path] = text
                self._cache_room -= len(text)
        return text

    def document(self, path: str, *, before: bool = False) -> Document | None:
        if path not in self._documents or (before and not self._documents[path]):
            return None
        stored = self._stored("documents-before" if before else "documents", path)
        try:
            return Document.from_json(stored)
        except (ValueError, TypeError):
            raise damaged("snapshot", self._folder, f"the text of {path} is broken") from None

    def original(self, path: str) -> bytes:
        """The file's bytes as the user saved them."""
        if path not in self._held:
            raise KeyError(path)
        return self._stored("original" if path in self._converted else "tree", path)

    def read_before(self, path: str) -> str | None:
        if path in self._documents:
            return document.text if (document := self.document(path, before=True)) else None
        earlier = self.selection.renamed.get(path, path)
        if earlier in self._earlier:
            existed = self._earlier[earlier]
            return (text_in(self._stored("before", earlier)) or "") if existed else None
        return self.read(path) if self.changed is not None and path in self._held else None

    def exists(self, path: str) -> bool:
        if path in self._held or path in self._folders:
            return True
        is_deleted = self._earlier.get(path, False) and not (self.tree.root / path).exists()
        return not (is_deleted or path.startswith("/")) and os.path.lexists(self.origin / path)

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self.paths)

    def covers(self, path: str) -> bool:
        return any(is_within(path, named) for named in self._manifest.named)

    def _stored(self, part: Part, path: str) -> bytes:
        name = f"{copies_of(self._manifest)}{part}/{path}"
        if (folder := parent_of(name)) not in self._plain_folders:
            if passes_link(self._folder, folder):
                raise damaged("snapshot", self._folder, f"{path} lies behind a link")
            self._plain_folders.add(folder)
        try:
            return read_regular(f"{self._folder}/{name}").data
        except OSError as error:
            raise damaged("snapshot", self._folder, f"{path}: {error.strerror}") from None


def open_snapshot(into: Path) -> Snapshot:
    """Returns the snapshot that was taken into a folder, or raises InputError."""
    manifest = read_record(into / MANIFEST, Manifest, "snapshot")
    if passes_link(into, f"{copies_of(manifest)}tree"):
        raise damaged("snapshot", into, "its tree is a link")
    return Snapshot(into, manifest)
