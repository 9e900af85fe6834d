"""Which programs are copies of one another, and so one voice."""

import re

from coalboard.domain.replies import Code
from coalboard.languages import fingerprint_of

_STRING = re.compile(r"""(?<!["'])(["'])([^"'\n]+)\1""")
_WORDING = re.compile(r"(\{[^{}]*\})|[^{}]")


def fingerprint(program: Code) -> str:
    """A text that is equal for programs that differ only in names, comments, labels and layout."""

    def without_wording(string: re.Match[str]) -> str:
        is_data = re.fullmatch(r"[\d.]+", string[2])
        return string[0] if is_data else string[1] + _WORDING.sub(r"\1", string[2]) + string[1]

    return fingerprint_of(_STRING.sub(without_wording, program.source), program.language)
