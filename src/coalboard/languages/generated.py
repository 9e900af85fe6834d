"""Recognises lock, minified and generated files by their usual names and headers."""

import posixpath
import re

GENERATED = "a generated file"
_MINIFIED = "a minified file"

_NAMES = {
    "a lock file": re.compile(
        r"[.-]lock(b|file|\.json|\.ya?ml|\.hcl)?$|^(npm-shrinkwrap\.json|go(\.work)?\.sum)$"
        r"|^(Package\.resolved|pylock(\.\w+)?\.toml)$"
    ),
    _MINIFIED: re.compile(r"[.-](min|bundle)\.([cm]?js|css)$|\.([cm]?[jt]s|css)\.map$"),
    GENERATED: re.compile(
        r"_pb2(_grpc)?\.pyi?$|[._]pb(\.gw)?\.(go|cc|h|js|d\.ts)$|[._](gen|generated)(\.d)?\.\w+$"
        r"|\.(g\.dart|freezed\.dart|[dD]esigner\.cs|snap|tsbuildinfo)$|^\.pnp\.|^zz_generated"
    ),
    "a picture": re.compile(r"\.svg$"),
}
_HEADER = re.compile(
    r"^\W{1,8}(@generated\b|(code|this (file|code) (is|was)|file)? ?(auto-?|automatically )?"
    r"generated\b.{0,200}\n?.{0,80}do not (edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER_CHARACTERS = 600
_MINIFIED_LINE = 500


def generated_name(path: str) -> str | None:
    """Returns the kind of generated file that has such a name, if any."""
    name = posixpath.basename(path)
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(name)), None)


def generated_text(path: str, text: str) -> str | None:
    """Returns the kind of generated file that has such a header or such long lines, if any."""
    if _HEADER.search(text[:_HEADER_CHARACTERS]):
        return GENERATED
    is_dense = len(text) > _MINIFIED_LINE * (text.count("\n") + 4)
    return _MINIFIED if is_dense and path.endswith((".js", ".mjs", ".cjs", ".css")) else None
