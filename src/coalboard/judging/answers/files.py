"""The files that the user named, which seats may read and cite, and programs may open."""

from collections.abc import Sequence

from coalboard.domain.execution import MEBIBYTE, Fetcher, Page
from coalboard.domain.target import Target
from coalboard.errors import InputError
from coalboard.text import is_url

MAX_CHARACTERS = 32 * MEBIBYTE


def named_files(
    sources: Sequence[str], fetcher: Fetcher, folders: Target | None = None
) -> dict[str, str]:
    """The text of each local source and of each file in the folders, by its path."""
    files = {page.url: page.text for page in _local(sources, fetcher) if not page.error}
    if folders is None:
        return files
    size = 0
    for path in folders.scope:
        size += len(files.setdefault(path, folders.read(path)))
        if size > MAX_CHARACTERS:
            limit = f"{MAX_CHARACTERS // MEBIBYTE} MiB"
            raise InputError(f"The folders hold over {limit} of text.", "Name less of the project.")
    return files


def unread_sources(sources: Sequence[str], fetcher: Fetcher) -> tuple[str, ...]:
    """A sentence for each named file that could not be read, such as a scanned PDF."""
    pages = _local(sources, fetcher)
    return tuple(f"{page.url}: not checked: {page.error}" for page in pages if page.error)


def _local(sources: Sequence[str], fetcher: Fetcher) -> list[Page]:
    return [fetcher.fetch(each) for each in sources if not is_url(each)]
