"""Decides from names whether a comparison, in any language, is of a secret."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

MAY_HOLD_SECRETS = re.compile(
    r"secret|passw|passphrase|pwd|token|otp|srf|credential|auth|login|bearer|webhook|salt|mac|pin"
    r"|signature|digest|safe|secur|constant|timing|verif|(?:mfa|reset|recovery|pass).?code"
    r"|(?:api|private|access|admin|master|signing|license|session).?key"
)
"""Spares most files the walk. It must match every word that the patterns below rely on."""

CONVERSIONS = frozenset(
    re.findall(
        r"\w+",
        "str bytes bytearray ord list encode decode strip lower upper casefold hex fromhex "
        "b64decode b64encode String from toString trim toLowerCase toUpperCase normalize "
        "stringify valueOf Uint8Array split join slice substring replace removeprefix",
    )
)
"""Calls whose result is as secret as their subject."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FORM = r"(?: (?:bytes|buf|buffer|hex|str|string|value|val|header|input|attempt|guess|[ab]))*$"
_SECRET = re.compile(
    r"\b(?:secret|password|passwd|passphrase|pwd hash|hmac|apikey|t?otp|[cx]srf|authorization"
    r"|(?:api|secret|private|access|auth|admin|master|signing|license|session) ?key"
    r"|(?:api|secret|access|auth|admin|bearer|session|reset|refresh|[cx]srf|webhook) ?token"
    r"|(?:t?otp|mfa|verification|reset|auth|recovery|pin|pass) ?code)"
    rf"(?: hash| digest)?{_FORM}"
)
_FLAG = re.compile(r"(?:is|has|use|verify|check|needs?|requires?|show|skip|with|no) ")
_TOKEN = re.compile(rf"\btoken(?: hash)?{_FORM}")
_SECRET_IN_CONTEXT = re.compile(
    rf"\b(?:signature|sig|mac|digest|hexdigest|hash|hashed|pwd|pin|credentials?){_FORM}"
)
_SECURITY = re.compile(
    r"\b(?:secrets?|password|passwd|hmac|auth|authenticated?|authori[sz]\w+|unauthorized|login"
    r"|bearer|webhook|[cx]srf|credentials?|salt|api key|timing attacks?|constant time"
    r"|verify (?:sig|signature|mac|pin|token))\b"
)
_LEXING = re.compile(
    r"\b(?:lex\w*|tokeni[sz]\w+|parser|grammar|lookahead|peek|vocab\w*|operators?|tokens|cancel\w*)\b"
)
_REPEATED = re.compile(r"\b(?:confirm\w*|repeat\w*|again|retyped?|new|old|previous|username)\b")
_REFERENCE = re.compile(r"\b(?:expected|stored|known|correct|actual|real|valid|computed|key)\b")
_OFFERED = re.compile(r"\b(?:given|provided|supplied|presented|submitted|received|guess)\b")
_METADATA = re.compile(r"\b(?:len|length|size|type|role|scope|user|owner|id|name|alg\w*)\b")
_COMPARES = re.compile(
    r"\b(?:verify|check|compare|cmp|equals?|eq|match(?:es)?|valid|validate|same|correct)\b"
)
_PROMISES_SAFETY = re.compile(r"\b(?:constant time|timing|secure(?:ly)?|safe(?:ly)?)\b")
_NAMES_SECRET = re.compile(
    r"\b(?:secrets?|passwords?|hmac|mac|signatures?|tokens?|api ?keys?|t?otp|pin|[cx]srf|digests?"
    r"|credentials?|auth)\b"
)
_SAYS_SECRETS = re.compile(
    r"\b(?:compares?|both are) (?:\w+ ){0,3}"
    r"(?:secrets?|passwords?|(?:api|auth|access|session|bearer) (?:tokens?|keys?))\b"
)
_AUTHENTICATES = re.compile(r"\b(?:authenticate|authori[sz]ed?)\b")
_SHORTEST_LITERAL_TOKEN = 8


def words(text: str) -> str:
    """The words of the names in the text: `expectedAPIKey` gives `expected api key`."""
    return " ".join(_WORD.findall(text)).lower()


@dataclass(frozen=True)
class Term:
    """One side of a comparison, known by its most telling name."""

    name: str = ""
    kind: Literal["variable", "member", "text", "other"] = "other"
    """`text` is a string literal, with its content as the name; `other` can be no secret."""
    element: bool = False
    """Whether it is one character or byte of the thing named."""


@dataclass
class Scope:
    """A function or a module: its text, and the first value that each of its names is given."""

    name: str
    text: str
    parameters: frozenset[str] = frozenset()
    outer: "Scope | None" = None
    bindings: dict[str, Term] = field(default_factory=dict)

    @cached_property
    def is_security(self) -> bool:
        return bool(_SECURITY.search(words(f"{self.name} {self.text}")))

    @cached_property
    def is_lexing(self) -> bool:
        """Whether `token` here means a piece of parsed text, and not a credential."""
        if self.is_security:
            return False
        if self.outer and _COMPARES.search(words(self.name)) and "token" in self.name.lower():
            return bool(_LEXING.search(words(self.outer.text).replace("tokens", "")))
        return bool(_LEXING.search(words(self.text)) or (self.outer and self.outer.is_lexing))

    @cached_property
    def compares_secrets(self) -> bool:
        name = words(self.name)
        if _COMPARES.search(name) and _PROMISES_SAFETY.search(name):
            return True
        if self.outer and len(self.parameters) == 2 and _SAYS_SECRETS.search(words(self.text)):
            return True
        about_secret = _COMPARES.search(name) and _NAMES_SECRET.search(name)
        return bool(about_secret and not self.is_lexing)

    def origins(self, term: Term) -> Iterator[Term]:
        """The term, what was assigned to it, and so on."""
        seen = set()
        while term.name not in seen:
            yield term
            seen.add(term.name)
            if term.kind != "variable" or (bound := self._bound(term.name)) is None:
                return
            term = replace(bound, element=bound.element or term.element)

    def _bound(self, name: str) -> Term | None:
        if name in self.bindings or name in self.parameters or self.outer is None:
            return self.bindings.get(name)
        return self.outer._bound(name)


@dataclass(frozen=True)
class Comparison:
    left: Term
    right: Term
    operator: str
    line: int
    scope: Scope

    def secret(self) -> str:
        """The name of the secret that is compared; empty where there is none."""
        if "other" in (self.left.kind, self.right.kind) or self.scope.name == "__eq__":
            return ""
        for one, other in ((self.left, self.right), (self.right, self.left)):
            if one.kind != "text" and (name := self._secret_in(one, other)):
                return name
        return self.left.name if self._is_purpose_of_function() else ""

    def _secret_in(self, one: Term, other: Term) -> str:
        if _is_confirmation(one, other):
            return ""
        for origin in self.scope.origins(one):
            if origin.kind in ("variable", "member") and self._is_secret(origin, other):
                return one.name
        return ""

    def _is_secret(self, term: Term, other: Term) -> bool:
        name = words(term.name)
        if _FLAG.match(name):
            return False
        if other.kind == "text":
            long_enough = len(other.name) >= _SHORTEST_LITERAL_TOKEN
            if term.element or len(other.name) < 2:
                return False
            in_context = long_enough and _TOKEN.search(name) and self.scope.is_security
            return bool(_SECRET.search(name) or in_context)
        if _TOKEN.search(name) and not _SECRET.search(name):
            return not self.scope.is_lexing
        in_context = _SECRET_IN_CONTEXT.search(name) and (
            self.scope.is_security or self.scope.compares_secrets
        )
        return bool(_SECRET.search(name) or in_context)

    def _is_purpose_of_function(self) -> bool:
        """True if the function exists to compare secrets, as `verify_token(a, b)` does."""
        if "text" in (self.left.kind, self.right.kind) or _is_confirmation(self.left, self.right):
            return False
        names = words(f"{self.left.name} {self.right.name}")
        given = [
            any(o.kind == "variable" and o.name in self.scope.parameters for o in origins)
            for origins in map(self.scope.origins, (self.left, self.right))
        ]
        if self.scope.compares_secrets and all(given):
            return True
        if not any(given) or _METADATA.search(names):
            return False
        function = words(self.scope.name)
        if _COMPARES.search(function) and all(given):
            admits = _OFFERED.search(names) and re.search(r"verify|key|session|code", function)
            return self.scope.is_security or bool(admits)
        guards = self.scope.compares_secrets or _AUTHENTICATES.search(function)
        return bool(guards and _REFERENCE.search(names))


def _is_confirmation(one: Term, other: Term) -> bool:
    """True if a password is compared with its confirmation, which leaks nothing."""
    names = f"{words(one.name)} {words(other.name)}"
    if "pass" not in names or re.search(r"\b(?:stored|hash)\b", names):
        return False
    numbered = one.name != other.name and one.name.rstrip("12") == other.name.rstrip("12")
    repeats = set(_REPEATED.findall(names))
    return numbered or bool(repeats - {"old"})
