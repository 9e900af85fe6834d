"""A change to a project, as new text by path."""

from dataclasses import dataclass, field

from coalboard.languages import Function, functions_in
from coalboard.runners import Files
from coalboard.workspace.diff_writer import render_diff
from coalboard.workspace.lines import edits_between
from coalboard.workspace.merging import merge_changes
from coalboard.workspace.patches import Reader


@dataclass(frozen=True)
class FileChange:
    """One file's text before and after. A file that does not exist has the empty text."""

    path: str
    before: str
    after: str

    @property
    def added(self) -> list[str]:
        old, new = self.before.split("\n"), self.after.split("\n")
        return [new[number] for edit in edits_between(old, new) for number in edit.new]

    @property
    def removed(self) -> list[str]:
        old, new = self.before.split("\n"), self.after.split("\n")
        return [old[number] for edit in edits_between(old, new) for number in edit.old]

    @property
    def functions(self) -> list[Function]:
        """The new and the altered functions, as they are after the change."""
        old = {each.text_in(self.before) for each in functions_in(self.path, self.before)}
        return [f for f in functions_in(self.path, self.after) if f.text_in(self.after) not in old]


@dataclass(frozen=True)
class Change:
    """New texts for some files. Two changes are equal if their diffs are."""

    diff: str = ""
    files: Files = field(default_factory=dict, compare=False)
    parts: tuple[FileChange, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, files: Files, read: Reader) -> "Change":
        """Returns the change that gives the files these texts. `read` gives their texts today."""
        real = {path: files[path] for path in sorted(files) if files[path] != read(path)}
        parts = (FileChange(path, read(path) or "", text or "") for path, text in real.items())
        return cls(render_diff(real, read), real, tuple(parts))

    @property
    def size(self) -> int:
        return sum(len(part.added) + len(part.removed) for part in self.parts)

    def joined(self, other: "Change", read: Reader) -> "Change | None":
        """Both changes at once, or None if they alter the same lines in different ways."""
        files = merge_changes(self.files, other.files, read)
        return None if files is None else Change.of(files, read)


UNCHANGED = Change()
