"""The modules that git ignores and the project still imports, with their private values removed.

Code in the sandbox can print any file in any encoding, so a value is private only if the tree
does not hold it. Seats cannot read these files, and no other ignored file enters the tree.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from coalboard.languages.files import is_code
from coalboard.languages.generated import generated_name, generated_text
from coalboard.languages.redaction import WITHHELD, without_literals
from coalboard.workspace.encodings import text_in
from coalboard.workspace.paths import join, name_of, parent_of, relative
from coalboard.workspace.secrets import assigned_secrets
from coalboard.workspace.sources import is_environment

_MOST_FILES = 5_000
_BUILT_FOLDER = re.compile(r"(^|/)(dist|build|lib|out|esm?|cjs|_*gen(erated)?_*)/")
_COMPILED = (".so", ".pyd", ".dylib", ".node", ".wasm")
_VERSION_MODULE = re.compile(r"_*(version|about|build_?info)_*\.\w+")


def ignored_modules(root: Path, ignored: Iterable[str]) -> Iterator[str]:
    """Yields the importable files among these ignored entries. A folder's name ends in a slash."""
    entries = sorted(ignored, key=lambda entry: entry.endswith("/"))
    return islice((path for entry in entries for path in _modules(root, entry)), _MOST_FILES)


def _modules(root: Path, entry: str) -> Iterator[str]:
    if not entry.endswith("/"):
        yield from [entry] if _is_module(entry) else []
    elif _BUILT_FOLDER.search(entry) or os.path.lexists(root / entry / "__init__.py"):
        for folder, folders, names in os.walk(root / entry):
            folders[:] = sorted(name for name in folders if not is_environment(Path(folder, name)))
            here = relative(Path(folder), root)
            yield from (join(here, name) for name in sorted(filter(_is_module, names)))


def _is_module(path: str) -> bool:
    return is_code(path) or path.endswith(_COMPILED) or name_of(path) == "package.json"


def without_private_values(root: Path, path: str, data: bytes) -> bytes | None:
    """Returns a module without its credentials, or None if it cannot be made safe.

    One that was written by hand also loses its strings and comments.
    """
    text = None if path.endswith(_COMPILED) else text_in(data)
    if text is None:
        return data
    is_generated = _is_generated(root, path, text)
    for value in assigned_secrets(path, text.encode()):
        text = text.replace(value, WITHHELD)
    safe = text if is_generated else without_literals(path, text)
    return None if safe is None else safe.encode()


def _is_generated(root: Path, path: str, text: str) -> bool:
    is_compiled = path.endswith(".js") and os.path.lexists(root / f"{path[:-3]}.ts")
    by_name = generated_name(path) or _VERSION_MODULE.fullmatch(name_of(path))
    in_built_folder = _BUILT_FOLDER.search(f"{parent_of(path)}/") and not _is_settings(path)
    return bool(is_compiled or by_name or in_built_folder or generated_text(path, text))


def _is_settings(path: str) -> bool:
    return bool(re.search(r"(^|[._-])(local|secrets?|credentials)[._-]", name_of(path)))
