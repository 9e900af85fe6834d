"""Chooses the files to review, and copies them into the snapshot."""

from collections.abc import Callable, Iterator
from functools import partial

from coalboard import documents
from coalboard.domain.execution import MEBIBYTE
from coalboard.domain.rulings import Skipped
from coalboard.errors import InputError
from coalboard.languages.files import is_source
from coalboard.workspace.base_commit import BaseCommit
from coalboard.workspace.encodings import text_in
from coalboard.workspace.generated import GeneratedFiles
from coalboard.workspace.gitignore import Patterns
from coalboard.workspace.paths import is_within, name_of
from coalboard.workspace.snapshot_writer import LIMITS, MAX_FILES, SnapshotWriter
from coalboard.workspace.sources import UNREADABLE, SkipError, Source
from coalboard.workspace.targets import Targets

MAX_REVIEWED_BYTES = 2 * MEBIBYTE


class ReviewScope:
    """The files to review and those that were skipped, once `choose` has run."""

    def __init__(
        self,
        writer: SnapshotWriter,
        source: Source,
        base: BaseCommit | None,
        targets: Targets,
        excluded: Patterns,
    ) -> None:
        self.paths: list[str] = []
        self.skipped: dict[str, str] = {}
        """The reason for each skipped file or folder."""
        self.gaps: dict[str, str] = {}
        """The part of `skipped` that makes an audit incomplete."""
        self.removed: list[str] = []
        """The files among the targets that the diff deletes."""
        self.deleted: list[str] = []
        """The part of `removed` that is to be reviewed."""
        self._writer = writer
        self._source = source
        self._base = base
        self._targets = targets
        self._excluded_as = partial(excluded.outermost_match, workdir=targets.workdir)
        walk = partial(source.walk, "")
        self._generated = GeneratedFiles(self._text, walk)
        self._generated_before = GeneratedFiles(base.text if base else self._text, walk)

    def choose(self, is_ignored: Callable[[str], bool]) -> None:
        """Takes or skips each file of the targets. With a base, only changed files count."""
        for entry in self._targets.skipped:
            self._skip(entry.path, entry.reason, is_gap=is_source(entry.path))
        chosen = dict(self._candidates())
        for path in sorted(chosen):
            self.skipped.pop(path, None)
            self._take(path, chosen[path])
            if len(chosen) > MAX_FILES or self._writer.is_full:
                raise InputError(
                    f"The files to review would pass {LIMITS}.",
                    "Name less of the project, or list generated files in .gitignore.",
                )
        if self._base:
            self._base.find_renames(self.paths, self._writer.text)
            self._choose_deleted(self._base, is_ignored)
            self._skip_not_checked_out(self._base)

    def _candidates(self) -> Iterator[tuple[str, str]]:
        """Yields each file with the target that holds it. The narrowest target comes last."""
        for target in sorted(self._targets.named, key=len):
            for found in self._source.walk(target):
                if isinstance(found, Skipped):
                    if not self._base or self._base.may_hide_changes(found):
                        is_gap = found.reason.startswith(UNREADABLE)
                        self._skip(found.path, found.reason, is_gap=is_gap)
                elif self._base and not self._base.differs(found):
                    continue
                elif found != target and (outermost := self._excluded_as(found)):
                    self._skip(outermost, "excluded")
                else:
                    yield found, target

    def _choose_deleted(self, base: BaseCommit, is_ignored: Callable[[str], bool]) -> None:
        for path in base.deleted:
            if named := [each for each in self._targets.named if is_within(path, each)]:
                self._skip(path, "deleted by the diff")
                self.removed.append(path)
                text = base.text(path)
                if text is not None and not (
                    documents.is_extracted(path)
                    or is_ignored(path)
                    or self._excluded_as(path)
                    or self._generated_before.kind_of(path, text, max(named, key=len))
                ):
                    self.deleted.append(path)

    def _skip_not_checked_out(self, base: BaseCommit) -> None:
        for path in base.not_checked_out:
            named = [each for each in self._targets.named if is_within(path, each)]
            if named and not self._excluded_as(path):
                kind = self._generated_kind(path, "", max(named, key=len))
                is_gap = _needs_review(path) and not kind
                self._skip(path, kind or "outside the sparse checkout", is_gap=is_gap)

    def _take(self, path: str, target: str) -> None:
        limit = documents.MAX_BYTES if documents.reader_for(path) else MAX_REVIEWED_BYTES
        try:
            file = self._source.read(path, limit)
        except SkipError as error:
            kind = self._generated_kind(path, "", target)
            is_gap = _needs_review(path) and not kind and (path == target or error.is_failure)
            self._skip(path, kind or str(error), is_gap=is_gap)
            return
        is_extracted = documents.is_extracted(path)
        text = "" if is_extracted else text_in(file.data)
        if text is None:
            is_video = path.endswith(".ts")
            self._skip(path, "a binary file", is_gap=_needs_review(path) and not is_video)
        elif self._base and not is_extracted and self._base.text(path) == text:
            return  # Only its encoding or its line ends changed.
        elif kind := self._generated_kind(path, text, target):
            self._skip(path, kind)
        elif not is_extracted:
            self._writer.add(path, file)
            self.paths.append(path)
        elif not name_of(path).startswith("~$"):  # Office's mark of an open file.
            self._writer.add_document(path, file, self._base.data(path) if self._base else None)
            self.paths.append(path)

    def _generated_kind(self, path: str, text: str, target: str) -> str | None:
        kind = None if path == target else self._generated.kind_of(path, text, target)
        before = self._base.text(path) if kind and self._base else None
        if before is not None and not self._generated_before.kind_of(path, before, target):
            return None  # A change cannot hide its edit of a file by marking it as generated.
        return kind

    def _text(self, path: str) -> str | None:
        try:
            return text_in(self._source.read(path, MAX_REVIEWED_BYTES).data)
        except SkipError:
            return None

    def _skip(self, path: str, reason: str, *, is_gap: bool = False) -> None:
        self.skipped[path] = reason
        if is_gap:
            self.gaps[path] = reason


def _needs_review(path: str) -> bool:
    return is_source(path) or documents.reader_for(path) is not None
