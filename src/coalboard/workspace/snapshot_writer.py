"""Writes a snapshot's folder. A file that an earlier snapshot holds is linked, not copied again.

The tree never shares a file with the live project, so a later edit cannot reach it.
"""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from coalboard.documents import read_document
from coalboard.domain.execution import MEBIBYTE, Execution, Job
from coalboard.storage import FileContent, read_regular
from coalboard.workspace.encodings import runnable, text_in
from coalboard.workspace.paths import parent_of
from coalboard.workspace.records import COPIES
from coalboard.workspace.secrets import assigned_secrets
from coalboard.workspace.snapshot import MANIFEST, Part

MAX_FILES = 50_000
MAX_TOTAL_BYTES = 1024 * MEBIBYTE
LIMITS = f"{MAX_FILES:,} files or {MAX_TOTAL_BYTES // MEBIBYTE:,} MiB"


class SnapshotWriter:
    """Fills a snapshot's folder, and keeps the lists that its manifest needs."""

    def __init__(
        self, folder: Path, earlier: Path | None, execute: Callable[[Job], Execution]
    ) -> None:
        """`earlier` is the folder of another snapshot of the same project."""
        self.folder = folder / COPIES
        self.paths: set[str] = set()
        """The project's own files. Ignored modules are in the tree, but not among these."""
        self.converted: set[str] = set()
        self.with_secrets: list[str] = []
        self.documents: dict[str, tuple[str | None, str]] = {}
        """The text of each document before the audited diff, and now."""
        self._execute = execute
        self._earlier = earlier and earlier.resolve() / COPIES
        self._bytes = 0
        self._shared_folders: dict[str, bool] = {}
        (folder / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "tree").mkdir(parents=True)

    @property
    def is_full(self) -> bool:
        return len(self.paths) > MAX_FILES or self._bytes > MAX_TOTAL_BYTES

    def takes(self, path: str) -> bool:
        """True if the snapshot lacks the file, and has room for more."""
        return path not in self.paths and not self.is_full

    def add(self, path: str, file: FileContent) -> None:
        self.paths.add(path)
        data = runnable(path, file.data)
        self.write("tree", path, data, executable=bool(file.mode & 0o100))
        if data != file.data:
            self.converted.add(path)
            self.write("original", path, file.data)
        if assigned_secrets(path, data):
            self.with_secrets.append(path)

    def add_document(self, path: str, file: FileContent, before: bytes | None) -> None:
        """Adds a PDF or the like, with the text that its reader extracts, now and `before`."""
        self.add(path, file)
        document = read_document(path, file.data, self._execute)
        self.write("documents", path, document.to_json().encode())
        earlier = None if before is None else read_document(path, before, self._execute)
        if earlier:
            self.write("documents-before", path, earlier.to_json().encode())
        self.documents[path] = (earlier.text if earlier else None, document.text)
        if path not in self.with_secrets and assigned_secrets(path, document.text.encode()):
            self.with_secrets.append(path)

    def add_link(self, path: str, folder: str) -> None:
        """Makes a link to a folder of the tree."""
        link = self.folder / "tree" / path
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(self.folder / "tree" / folder, link.parent))

    def write(self, part: Part, path: str, data: bytes, *, executable: bool = False) -> None:
        self._bytes += len(data)
        name = f"{part}/{path}"
        if self._prepare(parent_of(name)) and self._link_earlier(name, data, executable):
            return
        opener = partial(os.open, mode=0o777 if executable else 0o666)
        # Two names may differ only in case, and then the first one stays.
        with suppress(FileExistsError), open(f"{self.folder}/{name}", "xb", opener=opener) as file:
            file.write(data)

    def text(self, path: str) -> str:
        part = "original" if path in self.converted else "tree"
        return text_in((self.folder / part / path).read_bytes()) or ""

    def _prepare(self, folder: str) -> bool:
        """Makes the folder, and returns whether the earlier snapshot really has it too."""
        if folder not in self._shared_folders:
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
            # A repository can ship a forged snapshot whose folders are links to live ones.
            old = self._earlier and self._earlier / folder
            self._shared_folders[folder] = bool(old and Path(os.path.realpath(old)) == old)
        return self._shared_folders[folder]

    def _link_earlier(self, name: str, data: bytes, executable: bool) -> bool:
        with suppress(OSError):
            old, mode = read_regular(f"{self._earlier}/{name}", len(data))
            if old == data and bool(mode & 0o100) == executable:
                os.link(f"{self._earlier}/{name}", f"{self.folder}/{name}")
                return True
        return False
