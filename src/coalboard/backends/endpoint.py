"""Where a model is served, and which key may go there."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from coalboard.backends.options import BASE_URL_KEY
from coalboard.errors import InputError

RESPONSES_PATH = "/responses"

_API_VERSION = re.compile(r"api-version=([\w.-]+)")
_AZURE_HOSTS = (".azure.com", ".azure-api.net", ".azure.us")


@dataclass(frozen=True)
class Endpoint:
    """A server's address and key, with the advice to give when a call to it fails."""

    url: str
    key: str = field(default="", repr=False)
    key_variable: str = BASE_URL_KEY
    key_header: str = "authorization"
    unreachable_mend: str = "Check that the server is running, and the address in --base-url."
    unknown_model_mend: str = (
        "Name a model that the server lists, and check --base-url: most end in /v1."
    )
    api_version: str = ""
    """Azure's query parameter, which goes with every request."""
    is_responses_url: bool = False
    """Whether the user's address was that of the Responses API."""

    @classmethod
    def at(
        cls, url: str, appended: tuple[str, ...], key_header: str = "authorization"
    ) -> "Endpoint":
        """Returns the endpoint at the user's base URL, with the key meant for that URL."""
        tidy, parts = tidy_url(url, (*appended, RESPONSES_PATH)), urlsplit(url.strip())
        is_bare_azure = tidy.endswith(_AZURE_HOSTS) and not urlsplit(tidy).path
        return cls(
            f"{tidy}/openai/v1" if is_bare_azure and key_header == "authorization" else tidy,
            read_key(BASE_URL_KEY),
            key_header=key_header,
            api_version=parts.query.partition("=")[2],
            is_responses_url=parts.path.rstrip("/").endswith(RESPONSES_PATH),
        )

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_loopback(self) -> bool:
        name = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"

    @property
    def is_azure(self) -> bool:
        return bool(self.api_version) or self.host.endswith(_AZURE_HOSTS)

    def credentials(self) -> dict[str, str]:
        """Returns the headers that carry the key."""
        if not self.key:
            return {}
        scheme = "Bearer " if self.key_header == "authorization" else ""
        # Azure reads a key from a header of its own. An Entra token, which is a JWT, is no key.
        own = {"api-key": self.key} if self.is_azure and not self.key.startswith("eyJ") else {}
        return {self.key_header: scheme + self.key, **own}


@dataclass(frozen=True)
class Vendor:
    """A company's own API: its address, and where its key comes from and goes."""

    id: str
    """Its prefix in a spec, and its name in the price catalogue."""
    url: str
    key_variables: tuple[str, ...]
    key_header: str
    appended: tuple[str, ...]
    """The path that its SDK appends, in parts, which people often paste into a base URL too."""

    def endpoint(self, base_url: str | None) -> Endpoint:
        """Returns the endpoint to call. Only the vendor's own address gets the vendor's key."""
        url = tidy_url(base_url or self.url, (*self.appended, RESPONSES_PATH))
        if base_url and url != self.url:
            return Endpoint.at(base_url, self.appended, self.key_header)
        for variable in (*self.key_variables, *([BASE_URL_KEY] if base_url else [])):
            if key := read_key(variable):
                return Endpoint(
                    url,
                    key,
                    variable,
                    self.key_header,
                    unreachable_mend="Check your network and proxy.",
                    unknown_model_mend="Name a current model from the vendor's list.",
                )
        raise InputError(
            f"No key is set for {self.id}.",
            f"Set {' or '.join(self.key_variables)}, or use --model local or --model host.",
        )


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has.", "Copy the key again.")
    return key


def tidy_url(url: str, appended: tuple[str, ...]) -> str:
    """Returns a checked base URL, without its query and the path that the client adds."""
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    # The URL is not quoted back, since it may hold a secret.
    if not valid or " " in url or not url.isprintable():
        raise InputError(
            "The base URL is not an http or https address.",
            "Write it like http://localhost:8000/v1.",
        )
    if "@" in parts.netloc or parts.fragment or _API_VERSION.sub("", parts.query, count=1):
        raise InputError(
            "The base URL holds a login, or a query other than `api-version`.",
            f"Give the plain address, and put any key in {BASE_URL_KEY}.",
        )
    path = parts.path.rstrip("/")
    for part in reversed(appended):
        path = path.removesuffix(part)
    return f"{parts.scheme}://{parts.netloc}{path}"
