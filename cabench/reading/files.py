"""What every user's file goes through before it is read: its size, its digest, and its name."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cabench.errors import InputError


@contextmanager
def naming(key: str, path: Path) -> Iterator[None]:
    """Begin each refusal with the key and the file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"automaton.{key}={path}: {error}") from None
    except OSError as error:
        raise InputError(f"automaton.{key}={path} can't be read: {error.strerror}") from error


def checked_digest(path: Path, most_bytes: int, planned: str | None = None) -> str:
    """The file's SHA-256. Refuses one that is too large, or is not the `planned` one."""
    if not path.is_file():
        raise InputError("it must name a file that exists")
    check_size("it has", path.stat().st_size, most_bytes)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if planned not in (None, digest):
        raise InputError("it changed after the run was planned: run it again")
    return digest


def check_size(subject: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(
            f"{subject} {size:,} bytes, and the limit is {most_bytes:,}: "
            "keep fewer lattices, or save them as uint8 in an NPY file"
        )
