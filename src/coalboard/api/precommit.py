"""Turns the files that pre-commit passes to the hook into an audit."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from coalboard.api.invocation import Invocation
from coalboard.config import Settings
from coalboard.judging.gates import gated_as
from coalboard.languages.files import is_source
from coalboard.languages.generated import generated_name
from coalboard.workspace.git import Git
from coalboard.workspace.gitignore import Patterns
from coalboard.workspace.secrets import is_secret_path


def hook_audit(
    invocation: Invocation, files: Sequence[str], settings: Settings
) -> tuple[Invocation, tuple[str, ...]] | None:
    """Returns the audit of the files and its patterns to exclude, or None if none is to be checked.

    pre-commit does not say why it chose the files. If all of them belong to the commit, or to the
    range of --from-ref, that change is audited, and only new findings fail. Otherwise the choice
    came from --all-files or --files, and each file is audited whole.
    """
    since = os.environ.get("PRE_COMMIT_FROM_REF") or None
    with closing(Git(settings.root)) as git:
        base = git.files_at(git.merge_base(since) if since else git.head())
        changed = {path for path, blob in git.index.items() if base.get(path) != blob}
        deletes = bool(base.keys() - git.index.keys())
        # While it commits a merge, pre-commit also passes conflicted files that ended up unchanged.
        commits_a_merge = "GIT_INDEX_FILE" in os.environ and git.is_merging()
    # A folder can only come from the hook's `args`, where it narrows the audit.
    folders = tuple(path for path in files if (settings.root / path).is_dir())
    prefixes = tuple(f"{os.path.relpath(settings.root / each, settings.root)}/" for each in folders)
    is_narrowed = folders and "./" not in prefixes
    given = {path for path in files if not is_narrowed or path.startswith(prefixes)} - set(folders)
    excluded = Patterns(settings.exclude)
    paths = tuple(path for path in sorted(given) if _is_checked(path, excluded, settings))
    if given <= changed or commits_a_merge:
        given = given if settings.gates or settings.test else set(paths)
        withheld = ("/" + re.sub(r"[][\\*? ]", r"\\\g<0>", path) for path in changed - given)
        invocation = replace(invocation, paths=folders or (".",), diff=since, staged=not since)
        return (invocation, (*settings.exclude, *sorted(withheld))) if given or deletes else None
    return (replace(invocation, paths=paths), settings.exclude) if paths else None


def _is_checked(path: str, excluded: Patterns, settings: Settings) -> bool:
    """True if a gate reads the file. Any other file must not fail the hook."""
    if generated_name(path) or is_secret_path(path) or excluded.outermost_match(path):
        return False
    return bool(gated_as(path) or ((settings.gates or settings.test) and is_source(path)))
