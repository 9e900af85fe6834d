"""How the project's files differ from those of an earlier commit."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator

from coalboard.domain.rulings import Skipped
from coalboard.text import decode
from coalboard.workspace.encodings import runnable, text_in
from coalboard.workspace.git import LINK_MODE, SUBMODULE_MODE, Git
from coalboard.workspace.lines import split_lines
from coalboard.workspace.paths import is_within, name_of, parent_of, path_fault
from coalboard.workspace.secrets import is_private_key, is_secret_path
from coalboard.workspace.sources import IGNORED, MAX_COPIED_BYTES, Source

_MOST_RENAME_PAIRS = 40_000
_RENAME_SIMILARITY = 0.5


class BaseCommit:
    """The commit that a diff starts from, compared with the files of a source."""

    def __init__(self, git: Git, commit: str | None, source: Source) -> None:
        self.renamed: dict[str, str] = {}
        """The earlier name of each renamed file, once `find_renames` has run."""
        self._git = git
        self._source = source
        self._files = git.files_at(commit)
        self._differs: dict[str, bool] = {}
        sparse = set(filter(self._is_absent, git.sparse_paths()))
        self._gone = [path for path in self._files if self._is_absent(path) and path not in sparse]
        self.not_checked_out = [p for p in sparse if git.index.get(p) != self._files.get(p)]
        """The changed files that a sparse checkout lacks."""

    def _is_absent(self, path: str) -> bool:
        return name_of(path) not in self._source.entries(parent_of(path))

    def differs(self, path: str) -> bool:
        """Whether the file's bytes differ from those in the commit."""
        if path not in self._differs:
            blob = self._files.get(path)
            self._differs[path] = blob is None or not self._source.holds(path, blob)
        return self._differs[path]

    def tracks(self, target: str) -> bool:
        """Whether git has a file or folder of this name, in the earlier commit or the index."""
        return any(is_within(path, target) for path in (*self._files, *self._git.index))

    def may_hide_changes(self, skipped: Skipped) -> bool:
        """True if git tracks files in a skipped entry, so that the diff may change them."""
        return skipped.reason != IGNORED and self.tracks(skipped.path.rstrip("/"))

    @property
    def deleted(self) -> list[str]:
        renamed = set(self.renamed.values())
        return [path for path in self._gone if path not in renamed]

    def text(self, path: str) -> str | None:
        """Returns the earlier text, under the file's earlier name if it was renamed."""
        return text_in(self.data(self.renamed.get(path, path)))

    def earlier_files(self, present: Collection[str]) -> dict[str, bytes | None]:
        """Returns the earlier text of each file that differs, as UTF-8. None is for an added file.

        A file that was binary, secret or too large is left out, since jobs take only text.
        """
        files: dict[str, bytes | None] = {}
        for path in sorted({*filter(self.differs, present), *self._gone}):
            data = self.data(path)
            if path not in self._files:
                files[path] = None
            elif data is not None and not path_fault(path) and (decoded := decode(data)):
                # Code may depend on the line ends of a data file.
                is_utf8 = decoded[1].encoding == "utf-8"
                files[path] = runnable(path, data) if is_utf8 else decoded[0].encode()
        return files

    def data(self, path: str) -> bytes | None:
        """Returns the file's earlier bytes, or None if it is new, secret or too large."""
        blob = self._files.get(path)
        if blob is None or blob.mode in (LINK_MODE, SUBMODULE_MODE) or is_secret_path(path):
            return None
        data = self._git.read(blob, MAX_COPIED_BYTES)
        return None if data is None or is_private_key(data) else data

    def find_renames(self, paths: Collection[str], read: Callable[[str], str]) -> None:
        """Pairs new files with vanished ones: by equal text, then by half of it in common."""
        added = [path for path in paths if path not in self._files]
        old = {path: text for path in self._gone if added and (text := self.text(path))}
        by_text = {text: path for path, text in old.items()}
        for path in added if old else ():
            if earlier := by_text.pop(read(path), None):
                self.renamed[path] = earlier
                del old[earlier]
        added = [path for path in added if path not in self.renamed]
        if 0 < len(added) * len(old) <= _MOST_RENAME_PAIRS:
            for _, path, earlier in sorted(_similar_pairs(added, read, old), reverse=True):
                if path not in self.renamed and earlier in old:
                    self.renamed[path] = earlier
                    del old[earlier]


def _similar_pairs(
    added: list[str], read: Callable[[str], str], old: dict[str, str]
) -> Iterator[tuple[float, str, str]]:
    """Yields the similarity, new path and old path of each pair that may be a rename."""
    old_lines = {path: Counter(split_lines(text)) for path, text in old.items()}
    for path in added:
        text = read(path)
        lines = Counter(split_lines(text))
        for earlier, others in old_lines.items():
            common = lines.keys() & others.keys()
            shared = sum(len(line) * min(lines[line], others[line]) for line in common)
            similarity = shared / max(len(text), len(old[earlier]))
            if similarity >= _RENAME_SIMILARITY:
                yield similarity, path, earlier
