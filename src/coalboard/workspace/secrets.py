"""Keeps credentials out of snapshots, prompts, journals and reports."""

import re
from collections.abc import Iterable
from itertools import chain

from coalboard.languages.files import is_source

HIDDEN = "[redacted]"
_SHORTEST_KNOWN = 8  # Hiding a shorter value, such as `test`, would garble ordinary text.

_SECRET_PATH = re.compile(
    r"""(^|/)(
        \.env(rc)? | \.env[._-][^/]* | [^/]*\.env
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials | \.dockercfg
      | \.vault-token | \.s3cfg | \.my\.cnf | kubeconfig | \.docker/config\.json | \.kube/config
      | id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?
      | [^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)
      | \.?(credentials|secrets?)
      | ([^/]*[._-])?(credentials|secrets?)(\.\w+)?\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml)
      | (client_secret|service[_-]?account)[^/]*\.json
      | \.(ssh|aws|gnupg|secrets)/.*
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"[._-](example|sample|template|dist)(\.\w+)?$", re.IGNORECASE)
_KEY_OPENING = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_CLOSING = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"

# Each pattern starts where a token starts, and never backs up far: matching stays linear.
_TOKEN = re.compile(
    r"""(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=^-))(?:
        sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}
      | sk-(?=[\w-]{0,40}\d)[\w-]{0,12}[^\W_]{20}[\w-]*
      | [sr]k_(?:live|test)_\w{16,} | whsec_\w{24,}
      | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\w* | AIza[\w-]{30,} | ya29\.[\w.-]{30,}
      | xox[abeprs]-[\w-]{10,} | (?:hf|npm|gsk)_[A-Za-z0-9]{30}\w* | xai-[A-Za-z0-9]{30}\w*
      | pypi-AgE[\w-]{30,} | SG\.[\w-]{20,}+\.[\w-]{20,}
      | eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}
    )""",
    re.VERBOSE | re.ASCII | re.MULTILINE,
)
_LABELLED = re.compile(
    r"""((?i:aws_secret_access_key)["']?[ \t]{0,8}[=:][ \t]{0,8}["']?)[\w/+]{40,}"""
    r"""|(hooks\.slack\.com/services/)[\w/]{20,}""",
    re.ASCII,
)
# `${PASSWORD}`, `{password}` and `%s` are code that stands for a password, and stay readable.
_URL_PASSWORD = re.compile(r"""(://[^\s:/"'`]*+:)(?![$%{<])[^\s/"'`?#]+(?=@)""")
_KEY_MARK = re.compile(f"({_KEY_OPENING})|{_KEY_CLOSING}")
_KEY_MATERIAL = re.compile(
    r"(\\[nr])|[A-Za-z0-9+/=]{16,}|(?<![\w\[])[A-Za-z0-9+/]{2,15}={1,2}(?!\w)"
)
_LONGEST_KEY = 16_384
_VALUE = (
    rb"""["']?\]?(?:: ?\w+)?[ \t]*+(?::?=|:)[ \t]*+"""
    rb"""(b?["'])?+([^\s"'`\\]{12,200}+)(?(1)["']|\s*$)"""
)
# Every file of a project is searched, and a pattern that starts with a literal is much faster.
_KEY_KINDS = (b"api", b"access", b"private", b"auth", b"signing", b"master", b"secret")
_ASSIGNED = {
    word: re.compile(word + rest + _VALUE, re.MULTILINE)
    for word, rest in {b"secret": b"", b"passw": b"(?:or)?d", b"token": b"", b"key": b""}.items()
}
_NO_CREDENTIAL = re.compile(
    rb"[$%{<\[(^/.].*|[\w.]+\(.*|.*(?:://|\[.-.|\{\w*\}).*|[^\d]*(?:secret|password|token|key)"
    rb"|[a-z_.:/]+|\D{,19}|[\W\d]+"
)
_LARGEST_SEARCHED = 2_000_000


def is_secret_path(path: str) -> bool:
    """True if the name is that of a file of credentials, and not of a template for one."""
    return bool(_SECRET_PATH.search(path)) and not _TEMPLATE.search(path)


def is_private_key(data: bytes) -> bool:
    head = data[:256].decode("ascii", "ignore")
    return "PRIVATE KEY" in head and bool(re.match(rf"\s*{_KEY_OPENING}", head))


def assigned_secrets(path: str, data: bytes) -> list[str]:
    """The values that a file gives to names such as `SECRET_KEY`, if they look like credentials."""
    lowered = data.lower() if len(data) <= _LARGEST_SEARCHED else b""
    searches = (each.finditer(lowered) for word, each in _ASSIGNED.items() if word in lowered)
    return [
        data[match.start(2) : match.end(2)].decode(errors="replace")
        for match in chain.from_iterable(searches)
        if _is_credential(path, match)
    ]


def _is_credential(path: str, match: re.Match[bytes]) -> bool:
    kind = match.string[max(0, match.start() - 10) : match.start()].rstrip(b"_-")
    if match[0].startswith(b"key") and not kind.endswith(_KEY_KINDS):
        return False
    is_expression = not match[1] and is_source(path)
    return not (is_expression or _NO_CREDENTIAL.fullmatch(match[2]))


def scrub(text: str, known: Iterable[str] = ()) -> str:
    """Hides the `known` values and well-known shapes of credential. Line numbers stay true."""
    values = {line.strip() for value in known for line in value.splitlines()}
    for value in sorted(values, key=lambda value: (-len(value), value)):
        if len(value) >= _SHORTEST_KNOWN and value not in HIDDEN:
            text = text.replace(value, HIDDEN)
    text = _hide_private_keys(text)
    text = _LABELLED.sub(lambda match: (match[1] or match[2]) + HIDDEN, text)
    text = _TOKEN.sub(HIDDEN, text)
    return _URL_PASSWORD.sub(lambda match: match[1] + HIDDEN, text)


def _hide_private_keys(text: str) -> str:
    """Hides only the base64 after a key's opening, so that code around it still reads."""
    pieces = []
    at = 0
    marks = list(_KEY_MARK.finditer(text))
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        stop = following.start() if following else len(text)
        body = text[mark.end() : stop]
        if mark[1] and _holds_key(body):
            closed = following is not None and not following[1] and len(body) <= _LONGEST_KEY
            size = len(body) if closed else _unclosed_length(body)
            hidden = _KEY_MATERIAL.sub(lambda match: match[1] or HIDDEN, body[:size])
            pieces += [text[at : mark.end()], hidden]
            at = mark.end() + size
    return "".join([*pieces, text[at:]])


def _holds_key(body: str) -> bool:
    """True if key material follows an opening line, which code may also merely mention."""
    headers = r"(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+(?:\\[nr]|\W)*+)*+"
    return bool(re.match(rf"(?:\\[nr]|\bb[\"']|\W)*+{headers}[A-Za-z0-9+/]{{16,}}+(?![(_])", body))


def _unclosed_length(body: str) -> int:
    """Returns the length of a key with no closing line: up to the first line without base64."""
    size = 0
    for line in body.splitlines(keepends=True):
        if size and line.strip() and not re.search("[A-Za-z0-9+/]{16}|^[\\w-]+: ", line):
            break
        size += len(line)
    return size
