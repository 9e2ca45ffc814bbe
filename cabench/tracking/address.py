"""What a tracking URI names, and keeping its password out of sight."""

import hashlib
import os
import re
from pathlib import Path, PurePath
from urllib.parse import quote, unquote, urlsplit

from cabench.errors import InputError

DEFAULT_FOLDER = "mlruns"
DATABASE_NAME = "mlflow.db"
_ALLOWED = "a folder, sqlite:///FILE, or an MLflow server's http(s)://HOST:PORT"
# Whole URIs to MLflow, though they look like folders.
_MLFLOW_WORDS = ("databricks", "databricks-uc", "uc")
# Up to the last @, because people paste passwords that hold / and @ without escaping them.
_LOGIN = re.compile(r"(?<=://)[^\s/:]*:\S*@")


def without_password(text: str) -> str:
    """Return `text` with the `user:password@` of every URI in it taken out."""
    return _LOGIN.sub("", text)


def resolve(uri: str | Path | None) -> Path | str:
    """Return the SQLite file that `uri` names, or the server's URL without its login."""
    key = "tracking.uri"
    if uri is None:
        key = "MLFLOW_TRACKING_URI"
        uri = os.environ.get(key) or DEFAULT_FOLDER
    if isinstance(uri, Path):
        uri = str(uri.expanduser().absolute())
    if not isinstance(uri, str) or not uri:
        raise InputError(f"{key} must be {_ALLOWED}")
    scheme, separator, rest = uri.partition("://")
    if scheme in ("http", "https"):
        return _server(key, scheme, rest)
    if scheme == "sqlite":
        if not rest.startswith("/") or rest in ("/", "/:memory:") or "?" in rest:
            raise InputError(f"{key} must name a file, as in sqlite:///runs.db (write ? as %3F)")
        return Path(unquote(rest[1:])).expanduser().resolve()
    # These two messages leave the value out: there is no telling where its password is.
    if separator:
        raise InputError(
            f"{key}={scheme}://... must be {_ALLOWED}.\n"
            "For another database, put `mlflow server --backend-store-uri` in front of it."
        )
    if uri in _MLFLOW_WORDS:
        raise InputError(f"{key}={uri} must be {_ALLOWED}; for a folder of that name, use ./{uri}")
    folder = Path(uri).expanduser()
    if ":" in uri.removeprefix(folder.drive) and not folder.is_dir():
        raise InputError(f"{key} must be {_ALLOWED}")
    if is_saved_table(uri):
        raise InputError(f"{key}={uri} is a saved table: only results, compare and report read one")
    if folder.is_file():
        raise InputError(f"{key}={uri} is a file: name a database as sqlite:///{uri}")
    return (folder / DATABASE_NAME).resolve()


def is_saved_table(uri: str | Path) -> bool:
    """Whether `uri` names the Parquet file of `cabench results`."""
    return str(uri).lower().endswith(".parquet") and "://" not in str(uri)


def sqlite_uri(path: PurePath) -> str:
    """Return the URI by which MLflow opens `path`, whatever characters it holds."""
    return f"sqlite:///{quote(path.as_posix(), safe='/:')}"


def folder_uri(path: PurePath) -> str:
    """Return the URI of an artifacts folder.

    `as_uri` would make a host of a Windows network drive's server, which MLflow refuses.
    """
    text = quote(path.as_posix(), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def login(url: str) -> dict[str, str]:
    """Return MLflow's environment variables for the login that came with `url`, if one did."""
    if (typed := os.environ.get(_login_variable(url))) is None:
        return {}
    user, _, password = typed.partition(":")
    return {
        "MLFLOW_TRACKING_USERNAME": unquote(user),
        "MLFLOW_TRACKING_PASSWORD": unquote(password),
    }


def _server(key: str, scheme: str, rest: str) -> str:
    typed, _, host = rest.rpartition("@")
    url = f"{scheme}://{host.rstrip('/')}"
    try:
        parts = urlsplit(url)
        usable = parts.hostname and parts.port != 0 and not parts.query and not parts.fragment
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{key}={scheme}://... must be {scheme}://HOST:PORT, with no ? or #")
    if typed:
        # Launchers pickle a store to disk, so the login reaches jobs through the environment.
        os.environ[_login_variable(url)] = typed
    return url


def _login_variable(url: str) -> str:
    return f"CABENCH_LOGIN_{hashlib.sha256(url.encode()).hexdigest()[:12]}"
