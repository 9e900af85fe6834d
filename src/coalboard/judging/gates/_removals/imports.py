"""What the check of removed imports needs to know about one language's modules."""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from coalboard.judging.gates._gate import File, Project

CONDITIONAL = "The import stands under a condition, and may never run."


class Import(NamedTuple):
    line: int
    module: str
    """As the file spells it. In a broken import, the path of the file that it meant."""
    name: str = ""
    """The name that is taken from the module, if any."""
    doubt: str = ""
    """Why the import may never run, or may be served from elsewhere."""


class Modules:
    """The modules of one version of a project."""

    languages: ClassVar[tuple[str, ...]]
    suffixes: ClassVar[tuple[str, ...]]

    def __init__(self, project: Project) -> None:
        self.project = project
        self._exports: dict[str, frozenset[str] | None] = {}

    def imports(self, file: File) -> Iterable[Import]:
        """The file's imports, except those whose failure it catches."""
        raise NotImplementedError

    def resolve(self, module: str, importer: str) -> str:
        """The project's file that an import means, or the empty string."""
        raise NotImplementedError

    def read_exports(self, file: File) -> frozenset[str] | None:
        """The work behind `exports`, which caches it."""
        raise NotImplementedError

    def exports(self, path: str) -> frozenset[str] | None:
        """The names that a module offers. None if only running it would tell."""
        if path not in self._exports:
            self._exports[path] = None  # Modules may export each other's names in a circle.
            if path in self.project.paths:
                self._exports[path] = self.read_exports(self.project.file(path))
        return self._exports[path]

    def broken_imports(self, file: File, before: "Modules") -> Iterable[Import]:
        """The file's imports that work in `before` and not in this version, each once."""
        broken: dict[tuple[str, str], Import] = {}
        for each in self.imports(file):
            if not (old := before.resolve(each.module, file.path)):
                continue
            if not (new := self.resolve(each.module, file.path)):
                broken.setdefault((old, ""), each._replace(module=old, name=""))
            elif each.name in (before.exports(old) or ()):
                offered = self.exports(new)
                if offered is not None and each.name not in offered:
                    broken.setdefault((old, each.name), each._replace(module=old))
        return broken.values()
