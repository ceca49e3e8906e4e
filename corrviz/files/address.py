"""A database's URL, taken apart so that it can be used and shown without its password."""

import os
import re
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from corrviz.errors import CorrvizError

# Where each driver looks for a password that the URL lacks.
PASSWORD_VARIABLES = {"postgres": "PGPASSWORD", "mysql": "MYSQL_PWD"}
_BACKENDS = {"postgresql": "postgres", "mariadb": "mysql", "sqlserver": "mssql"}
_SCHEME = re.compile(r"\s*([a-z][\w+.-]+)://", re.IGNORECASE)
_PLACE = re.compile(
    r"(?P<host>\[[\w:.%]+\]|[\w.%-]*)(:(?P<port>\d{1,5}))?(?P<path>/[^?@;=:]*)?(\?(?P<more>\w+=.*))?",
    re.DOTALL,
)
# The parameters that may be shown. Any other could be a secret, whatever it is called.
_HARMLESS = re.compile(
    r"host|port|user|account|catalog|database|dbname|schema|warehouse|role|location|secure|charset"
    r"|service|ssl(mode|rootcert|cert)|connect_timeout|application_name|target_session_attrs"
)
_SECRET_KEY = r"(?i:pass\w*|pwd|token|secret\w*|key)\s*="
# Where a secret may start in something that is not quite a URL, such as me:secret@host/sales.
_SECRET_START = re.compile(r"(?<=\w\w:)(?=/|.*@)|(?<=^:)(?=.*@)|(?<=^\w:)(?![\\/])(?=.*@)", re.S)


@dataclass(frozen=True, repr=False)
class Address:
    """The parts of ``scheme://user:password@host:port/path?parameters``, as they were typed."""

    scheme: str
    user: str
    password: str
    place: str
    parameters: tuple[tuple[str, str], ...]

    def __repr__(self) -> str:
        """The URL without its secrets, which works again once the password is given."""
        harmless = [pair for pair in self.parameters if _HARMLESS.fullmatch(pair[0])]
        return self._url(self.user, harmless)

    def with_secrets(self) -> str:
        """Return the URL for Ibis, with special characters encoded even if they were not."""
        login = ":".join(quote(unquote(it), safe="") for it in (self.user, self.password))
        encoded = [(key, quote(unquote(value), safe="")) for key, value in self.parameters]
        return replace(self, scheme=backend_of(self.scheme))._url(login.removesuffix(":"), encoded)

    def without_secrets(self, text: str) -> str:
        """Return a driver's message, with stars for each secret that it repeats."""
        hidden = [pair for pair in self.parameters if not _HARMLESS.fullmatch(pair[0])]
        # After the first, a parameter's name may be the rest of a password that holds an &.
        typed = [self.password, *(value for _, value in hidden), *(key for key, _ in hidden[1:])]
        plain = [unquote(secret) for secret in typed]
        spellings = {*typed, *plain, *(quote(it, safe="") for it in plain)}
        spellings |= {repr(secret)[1:-1] for secret in plain}
        for secret in sorted(filter(None, spellings), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text)
        return text

    def _url(self, login: str, parameters: list[tuple[str, str]]) -> str:
        more = "&".join(f"{key}={value}" for key, value in parameters)
        return f"{self.scheme}://{login}{'@' * bool(login)}{self.place}{'?' * bool(more)}{more}"


def scheme_of(source: object) -> str | None:
    """Return the word before ``://`` in lower case, or None if the source is no URL."""
    found = _SCHEME.match(source) if isinstance(source, str) else None
    return found and found[1].lower()


def backend_of(scheme: str) -> str:
    """Return Ibis's name for a kind of database.

    >>> backend_of("postgresql+psycopg")
    'postgres'
    """
    return _BACKENDS.get(kind := scheme.partition("+")[0], kind)


def parse_address(url: str) -> Address:
    """Take a URL apart. Its password may hold any character, percent-encoded or not.

    >>> parse_address("postgres://me:p@s/s#1@db:5432/shop?sslmode=require&token=abc")
    postgres://me@db:5432/shop?sslmode=require
    """
    scheme, rest = str(scheme_of(url)), url.strip().partition("://")[2]
    for start in [0, *(mark.end() for mark in re.finditer("@", rest))]:
        if not (found := _PLACE.fullmatch(rest, start)):
            continue
        pairs = re.findall(r"(?s)(\w+)=(.*?)(?:&(?=\w+=)|$)", found["more"] or "")
        # Any other @ would be the end of a password, which must not pass for a host or a path.
        if all("@" not in it or re.search(f"^user=|{_SECRET_KEY}", f"{key}=") for key, it in pairs):
            user, _, password = rest[: max(start - 1, 0)].partition(":")
            place = rest[start:].partition("?")[0]
            if not re.search("[=;]", user):
                return Address(scheme, user, password, place, tuple(pairs))
    raise CorrvizError(
        f"The URL {scheme}://... is not well formed, and is not shown since it may hold a "
        f"password. Write it as {scheme}://user:password@host:port/database."
    )


def holds_password(word: str) -> bool:
    """Return whether a word of a command may hold a password."""
    return bool(re.search(f":.*@|://.*:|{_SECRET_KEY}", word, re.DOTALL)) and shown(word) != word


def shown(source: object) -> str:
    """Return what was typed for a table, without anything that may be a password.

    >>> shown("mysql://me:secret@db/shop"), shown("me:secret@db/shop"), shown("C:/sales@home.csv")
    ('mysql://me@db/shop', 'me:...', 'C:/sales@home.csv')
    """
    text = os.fspath(source) if isinstance(source, os.PathLike) else str(source)
    if (scheme := scheme_of(text)) in ("sqlite", "duckdb"):  # a file's path follows
        return f"{scheme}://{shown(text.partition('://')[2].partition('?')[0])}"
    if scheme:
        try:
            return repr(parse_address(text))
        except CorrvizError:
            return f"{scheme}://..."
    found = (re.search(pattern, text) for pattern in (_SECRET_KEY, _SECRET_START))
    ends = [match.end() for match in found if match]
    return f"{text[: min(ends)]}..." if ends and not os.path.exists(text) else text
